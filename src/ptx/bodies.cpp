#include "ptx/bodies.h"

#include <algorithm>
#include <array>

namespace warpsim::ptx {
namespace {

// The place of the next brace outside comments and strings, or the size of the text.
std::size_t next_brace(std::string_view text, std::size_t at) {
  static constexpr auto kIsNotable = [] {
    std::array<bool, 256> table{};
    for (const unsigned char letter : {'{', '}', '/', '"'}) table[letter] = true;
    return table;
  }();
  while (at < text.size()) {
    at = std::find_if(text.begin() + at, text.end(),
                      [](unsigned char letter) { return kIsNotable[letter]; }) -
         text.begin();
    const std::string_view rest = text.substr(at);
    if (rest.empty() || rest[0] == '{' || rest[0] == '}') break;
    const std::string_view ending = rest[0] == '"'           ? "\""
                                    : rest.starts_with("//") ? "\n"
                                    : rest.starts_with("/*") ? "*/"
                                                             : "";
    at += std::min(rest.find(ending, std::max<std::size_t>(ending.size(), 1)), rest.size()) +
          ending.size();
  }
  return std::min(at, text.size());
}

// Whether a brace after this text opens a kernel. Compilers start its line with the directive.
bool ends_with_kernel_head(std::string_view text) {
  const std::size_t directive = text.rfind(".entry ");
  if (directive == text.npos || text.find_first_of(";=", directive) != text.npos) return false;
  const std::string_view before = text.substr(0, directive);
  return before.find('/', before.rfind('\n') + 1) == text.npos;
}

}  // namespace

std::vector<std::string_view> kernel_bodies(std::string_view text) {
  std::vector<std::string_view> bodies;
  for (std::size_t start = 0, open = 0; (open = next_brace(text, start)) < text.size();) {
    std::size_t close = open;
    for (int depth = text[open] == '{' ? 1 : 0; depth != 0; depth += text[close] == '{' ? 1 : -1) {
      close = next_brace(text, close + 1);
      if (close == text.size()) return bodies;
    }
    if (close > open + 1 && ends_with_kernel_head(text.substr(start, open - start)))
      bodies.push_back(text.substr(open + 1, close - open - 1));
    start = close + 1;
  }
  return bodies;
}

}  // namespace warpsim::ptx
