// Small views of text.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace warpsim {

// The parts between separators, trimmed, without the empty ones.
std::vector<std::string> split(std::string_view text, char separator);
std::string trimmed(std::string_view text);
std::string lowercase(std::string_view text);
std::string joined(const std::vector<std::string>& parts, std::string_view separator);

// "(1,2,3)"
std::string text_of(Dim3 point);

// The candidate that the fewest edits turn `word` into.
std::string_view nearest(std::string_view word, const std::vector<std::string_view>& candidates);

// A kernel's name as its author wrote it.
std::string demangled(const std::string& symbol);

// Nothing unless the whole text is the number.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  T value{};
  const auto result = std::from_chars(text.begin(), text.end(), value);
  if (result.ec != std::errc{} || result.ptr != text.end()) return std::nullopt;
  return value;
}

}  // namespace warpsim
