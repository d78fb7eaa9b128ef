#include "compiler/options.h"

#include <algorithm>

#include "base/log.h"
#include "wrapper/sources.h"

namespace warpsim::opencl {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

// These may be given to a link as well.
bool relaxes_arithmetic(std::string_view word) {
  return is_among(word, {"-cl-denorms-are-zero", "-cl-no-signed-zeros", "-cl-finite-math-only",
                         "-cl-unsafe-math-optimizations", "-cl-fast-relaxed-math"});
}

bool means_the_same_to_clang(std::string_view word) {
  return relaxes_arithmetic(word) || word.starts_with("-cl-std=CL") ||
         (word.starts_with("-W") && word.find(',') == word.npos) ||
         is_among(word, {"-cl-single-precision-constant", "-cl-fp32-correctly-rounded-divide-sqrt",
                         "-cl-mad-enable", "-cl-uniform-work-group-size", "-w"});
}

bool changes_nothing(std::string_view word) {
  return word.starts_with("-cl-nv-opt-level") ||
         is_among(word, {"-cl-kernel-arg-info", "-cl-strict-aliasing", "-cl-no-subgroup-ifp",
                         "-cl-nv-verbose", "-O1", "-O2", "-O3"});
}

}  // namespace

Options Options::of_compile(std::string_view text) {
  Options options;
  const std::vector<std::string> words = option_words(text);
  for (std::size_t i = 0; i < words.size() && options.problem.empty(); ++i) {
    std::string word = words[i];
    if (is_among(word, {"-D", "-U", "-I"}) && i + 1 < words.size()) word += words[++i];
    if (is_among(word, {"-D", "-U", "-I"})) {
      options.problem = "the option " + word + " needs a value";
    } else if (word == "-cl-denorms-are-zero") {
      // Clang takes the option, but flushes nothing on this target.
      options.words.insert(options.words.end(),
                           {"-Xclang", "-fdenormal-fp-math-f32=preserve-sign"});
    } else if (is_among(word.substr(0, 2), {"-D", "-U", "-I"}) || means_the_same_to_clang(word)) {
      options.words.push_back(word);
    } else if (word == "-g") {
      options.words.emplace_back("-gline-directives-only");
    } else if (is_among(word, {"-cl-opt-disable", "-O0"})) {
      options.optimises = false;
    } else if (word.starts_with("-cl-nv-maxrregcount=")) {
      log::warning_once("the offline OpenCL compiler ignores -cl-nv-maxrregcount");
    } else if (!changes_nothing(word)) {
      options.problem = "'" + word + "' is not a build option";
    }
  }
  return options;
}

Options Options::of_link(std::string_view text) {
  Options options;
  const std::vector<std::string> words = option_words(text);
  options.makes_library = std::ranges::count(words, "-create-library") != 0;
  for (const std::string& word : words) {
    if (word == "-enable-link-options" && !options.makes_library) {
      options.problem = "-enable-link-options needs -create-library";
    } else if (!relaxes_arithmetic(word) &&
               !is_among(word, {"-create-library", "-enable-link-options", "-cl-no-signed-zeroes",
                                "-cl-no-subgroup-ifp", "-cl-kernel-arg-info"})) {
      options.problem = "'" + word + "' is not a link option";
    }
  }
  return options;
}

}  // namespace warpsim::opencl
