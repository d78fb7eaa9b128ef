#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/core/demangle.hpp>
#include <numeric>
#include <utility>

namespace warpsim {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, [separator](char letter) { return letter == separator; });
  for (std::string& part : parts) part = trimmed(part);
  std::erase(parts, "");
  return parts;
}

std::string trimmed(std::string_view text) {
  return boost::trim_copy(std::string(text), std::locale::classic());
}

std::string lowercase(std::string_view text) {
  return boost::to_lower_copy(std::string(text), std::locale::classic());
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return boost::join(parts, separator);
}

std::string text_of(Dim3 point) { return fmt::format("({},{},{})", point.x, point.y, point.z); }

std::string_view nearest(std::string_view word, const std::vector<std::string_view>& candidates) {
  constexpr std::size_t kLongestCompared = 100;
  word = word.substr(0, kLongestCompared);
  return *std::ranges::min_element(candidates, {}, [word](std::string_view candidate) {
    return edit_distance(word, candidate);
  });
}

std::string demangled(const std::string& symbol) {
  // Separate compilation puts its own prefix before the name of a static kernel.
  if (const auto start = symbol.find("__Z");
      symbol.starts_with("__nv_static_") && start != std::string::npos)
    return demangled(symbol.substr(start + 1));
  // A plain name such as `f` would be read as a type.
  return symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
}

}  // namespace warpsim
