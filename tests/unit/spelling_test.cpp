// Every text that lowering looks for in an instruction's name must be one that a name can hold.
#include "lower/spelling.h"

#include "base/text.h"
#include "isa/table.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using SpellingPlace = lower::Spelling::Place;

// Whether a name can start so, with its modifiers in the order of the pattern.
bool can_start(std::string_view text, std::string_view pattern) {
  if (text.empty() || pattern.empty()) return text.empty();
  if (pattern[0] != '{' && pattern[0] != '(')
    return text[0] == pattern[0] && can_start(text.substr(1), pattern.substr(1));
  const std::size_t end = pattern.find_first_of("})");
  const std::string rest(pattern.substr(end + 1));
  if (pattern[0] == '{' && can_start(text, rest)) return true;
  return std::ranges::any_of(
      split(pattern.substr(1, end - 1), '|'),
      [&](const std::string& choice) { return can_start(text, choice + rest); });
}

bool fits(const std::string& text, SpellingPlace place, const std::string& pattern) {
  if (place == SpellingPlace::kAnywhere) {
    return std::ranges::all_of(split(text, '.'), [&pattern](const std::string& word) {
      return pattern.find(word) != std::string::npos;
    });
  }
  if (place == SpellingPlace::kOpcode)
    return text == pattern.substr(0, pattern.find_first_of(".{("));
  return can_start(text, pattern);
}

bool is_in_table(const std::string& text, SpellingPlace place) {
  const isa::Table& table = isa::Table::instance();
  if (place == SpellingPlace::kWhole) return !table.find(text).empty();
  // A whole name is also a start, and its modifiers may come in any order.
  if (place == SpellingPlace::kStart && !table.find(text).empty()) return true;
  return std::ranges::any_of(
      table.rows(), [&](const isa::Table::Row& row) { return fits(text, place, row.pattern); });
}

TEST(Spellings, AreAllInTheTableOfForms) {
  ASSERT_GT(enrolled<lower::Spelling>().size(), 100);
  for (const lower::Spelling* spelling : enrolled<lower::Spelling>())
    EXPECT_TRUE(is_in_table(std::string(spelling->text), spelling->place)) << spelling->text;
}

TEST(Spellings, AreNotFoundIfTheyAreMistyped) {
  EXPECT_FALSE(is_in_table("mda.wide.", SpellingPlace::kStart));
  EXPECT_FALSE(is_in_table("mad.wdie.", SpellingPlace::kStart));
  EXPECT_FALSE(is_in_table("mad.wide.f", SpellingPlace::kStart));
  EXPECT_FALSE(is_in_table("mad.wide.s32.", SpellingPlace::kStart));
  EXPECT_FALSE(is_in_table("mad.wide", SpellingPlace::kWhole));
  EXPECT_FALSE(is_in_table("ma", SpellingPlace::kOpcode));
  EXPECT_FALSE(is_in_table(".volatle", SpellingPlace::kAnywhere));
}

}  // namespace
}  // namespace warpsim::test
