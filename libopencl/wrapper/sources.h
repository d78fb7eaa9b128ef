// What a build reads besides its source: the words of its options, and the files that it includes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsim::opencl {

// Spaces separate words, double quotes group them, and \" is a quote that stays.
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

std::optional<std::string> read_whole_file(const std::string& path);
// Also makes the folders above it. Throws std::runtime_error.
void write_whole_file(const std::string& path, std::string_view bytes);

}  // namespace warpsim::opencl
