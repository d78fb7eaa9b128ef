// The texts of a build, as the wrapper and the platform both read them: options, included files,
// PTX.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsim::opencl {

// Spaces separate words, a pair of quotes of either kind groups them, and \" is a quote that stays.
std::vector<std::string> option_words(std::string_view options);
// The text that option_words reads as this one word.
std::string quoted_option(std::string_view word);

std::vector<std::string> include_folders(std::string_view options);

struct Includes {
  std::map<std::string, std::string> files;  // by absolute path
  // False if the result may depend on more, as with `#include MACRO` or `__TIME__`.
  bool is_complete = true;
};

// It reads no conditions, so it may find more than the compiler will.
Includes find_includes(std::string_view source, std::string_view options);

// NVIDIA's compiler appends the kernels' arguments in a form that is not PTX.
std::string without_metadata(std::string ptx);

std::optional<std::string> read_whole_file(const std::string& path);
// Also makes the folders above it. Throws std::runtime_error.
void write_whole_file(const std::string& path, std::string_view bytes);

}  // namespace warpsim::opencl
