#include "sweep/words.h"

#include <wordexp.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <optional>

#include "base/error.h"
#include "base/types.h"

namespace warpsim::sweep {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kLongestLine = 16 * kKiB;

// wordexp knows the shell's quoting, but its expansions cannot be switched off, so the letters that
// start them are disguised. Quotes are padded because glibc ends a word after an empty pair.
constexpr std::pair<const char*, const char*> kDisguises[] = {
    {"$", "$\1"}, {"'", "'\1"}, {"\"", "\"\1"}, {"*", "\2"}, {"?", "\3"}, {"[", "\4"}, {"~", "\5"}};

// Nothing if the text ends within quotes or with a backslash.
std::optional<Words> split_whole(std::string text) {
  for (const auto& [letter, disguise] : kDisguises) boost::replace_all(text, letter, disguise);
  wordexp_t found{};
  const int error = wordexp(text.c_str(), &found, WRDE_NOCMD);
  if (error == WRDE_SYNTAX) return std::nullopt;
  if (error == WRDE_CMDSUB) fail(Status::kBadSetting, "a ` must be in single quotes");
  if (error != 0) {
    fail(Status::kBadSetting,
         "no shell runs this command, so | & ; < > ( ) {{ }} must be in quotes. For a pipe or a "
         "redirection, write sh -c '...'");
  }
  Words words(found.we_wordv, found.we_wordv + found.we_wordc);
  wordfree(&found);
  for (std::string& word : words) {
    std::erase(word, '\1');
    for (const auto& [letter, disguise] : kDisguises) boost::replace_all(word, disguise, letter);
  }
  return words;
}

}  // namespace

Words words_of(const std::string& line) {
  if (line.size() > kLongestLine)
    fail(Status::kBadSetting, "a command can have at most {} bytes", kLongestLine);
  if (std::ranges::any_of(line, [](u8 letter) { return letter < ' ' && letter != '\t'; }))
    fail(Status::kBadSetting, "a command cannot hold a control character");
  if (line.starts_with('#')) return {};
  // A comment starts at the first # after a blank that is itself not quoted.
  for (std::size_t end = 0; end + 1 < line.size(); ++end) {
    if (std::isblank(static_cast<u8>(line[end])) == 0 || line[end + 1] != '#') continue;
    if (const std::optional<Words> words = split_whole(line.substr(0, end))) return *words;
  }
  if (const std::optional<Words> words = split_whole(line)) return *words;
  fail(Status::kBadSetting, "a quote is not closed, or the line ends with a backslash");
}

}  // namespace warpsim::sweep
