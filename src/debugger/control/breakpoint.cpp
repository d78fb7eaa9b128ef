#include "debugger/control/breakpoint.h"

#include <cctype>

#include "base/text.h"

namespace warpsim::debugger {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kFilters[] = {"launch", "block", "thread", "warp", "lane"};

std::string_view without_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

std::string_view word_of(std::string_view text) {
  return {text.begin(), std::ranges::find_if(text, [](u8 letter) {
            return std::isalnum(letter) == 0 && letter != '_';
          })};
}

bool starts_condition(std::string_view text) {
  const std::string word = lowercase(word_of(text));
  const std::string_view rest = without_spaces(text.substr(word.size()));
  return word == "if" ||
         (std::ranges::count(kFilters, word) != 0 && rest.find_first_of("(0123456789") == 0);
}

// "1", "1,2" or "(1, 2, 3)".
std::vector<u64> take_numbers(std::string_view& text, std::string_view what) {
  const std::string_view list = text.substr(0, text.find_first_not_of("0123456789,() \t"));
  text.remove_prefix(list.size());
  std::string inner = trimmed(list);
  if (inner.starts_with('(') && inner.ends_with(')')) inner = inner.substr(1, inner.size() - 2);
  std::vector<u64> numbers;
  for (const std::string& part : split(inner, ',')) numbers.push_back(count_in(part, what));
  const std::size_t most = what == "block" || what == "thread" ? 3 : 1;
  if (numbers.empty() || numbers.size() > most || std::ranges::max(numbers) >> 32 != 0)
    refuse("'{}' takes {}", what,
           most == 1 ? "a number" : "one to three coordinates, such as 5 or (5,1,0)");
  numbers.resize(3);
  return numbers;
}

}  // namespace

u64 count_in(std::string_view text, std::string_view what) {
  const std::optional<u64> number = parse_number<u64>(text);
  if (!number || *number >= u64{1} << 50)
    refuse("'{}' takes a whole number, not '{:.40}'", what, text);
  return *number;
}

std::string Breakpoint::title() const {
  static constexpr const char* kNames[] = {"Breakpoint", "Catchpoint", "Watchpoint",
                                           "Read watchpoint", "Access watchpoint"};
  return fmt::format("{} {}",
                     is_temporary ? "Temporary breakpoint" : kNames[static_cast<std::size_t>(kind)],
                     number);
}

Breakpoint* Table::find(u32 number) {
  const auto found = std::ranges::find(breakpoints, number, &Breakpoint::number);
  return found == breakpoints.end() ? nullptr : &*found;
}

Breakpoint& Table::add(Breakpoint breakpoint) {
  breakpoint.number = ++last_number;
  return breakpoints.emplace_back(std::move(breakpoint));
}

void Table::remove(u32 number) {
  std::erase_if(breakpoints, [number](const Breakpoint& each) { return each.number == number; });
}

Location Location::parse(const std::string& text) {
  if (lowercase(text).starts_with("cycle "))
    return {Kind::kCycle, {}, count_in(trimmed(text.substr(6)), "cycle")};
  const std::size_t colon = text.rfind(':');
  const bool has_file = colon != std::string::npos && (colon == 0 || text[colon - 1] != ':');
  const auto unquoted = [](const std::string& name) {
    const bool is_quoted =
        name.size() >= 2 && name[0] == name.back() && (name[0] == '"' || name[0] == '\'');
    return is_quoted ? name.substr(1, name.size() - 2) : name;
  };
  const std::string last = trimmed(has_file ? text.substr(colon + 1) : text);
  if (last.find_first_not_of(kDigits) == std::string::npos) {
    const std::string file = has_file ? unquoted(trimmed(text.substr(0, colon))) : "";
    const u64 line = last.empty() ? 0 : count_in(last, "a line");
    if (line == 0 || line >> 32 != 0) refuse("'{:.80}' names no line; they count from 1", text);
    return {lowercase(file) == "ptx" ? Kind::kPtxLine : Kind::kLine, file, line};
  }
  // As in gdb, a file may stand before a function.
  const std::string name = unquoted(last);
  const std::string_view first = word_of(name);
  const bool is_name = !first.empty() && kDigits.find(first[0]) == std::string_view::npos &&
                       name.find_first_of(" \t.") >= name.find_first_of("<(");
  if (!is_name)
    refuse("'{:.80}' is no location; give a function, FILE:LINE, LINE, ptx:LINE or cycle N", text);
  return {Kind::kFunction, name};
}

std::pair<std::string, std::string> Condition::split(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size() && !starts_condition(text.substr(at)))
    at = std::min(text.find_first_of(" \t", at), text.size() - 1) + 1;
  return {trimmed(text.substr(0, at)), trimmed(text.substr(at))};
}

Condition Condition::parse(std::string_view text) {
  Condition condition;
  while (!(text = without_spaces(text)).empty()) {
    const std::string word = lowercase(word_of(text));
    if (word != "if" && std::ranges::count(kFilters, word) == 0)
      refuse("launch, block, thread, warp, lane or if should be where the command has '{:.40}'",
             text);
    text.remove_prefix(word.size());
    if (word == "if") {
      condition.expression = Expression::parse(text);
      if (condition.expression->assigns())
        refuse("a condition cannot change a value; compare with ==");
      break;
    }
    const std::vector<u64> numbers = take_numbers(text, word);
    if (word == "block" || word == "thread") {
      (word == "block" ? condition.block : condition.thread) = Dim3{
          static_cast<u32>(numbers[0]), static_cast<u32>(numbers[1]), static_cast<u32>(numbers[2])};
    } else {
      (word == "launch" ? condition.launch
       : word == "warp" ? condition.warp
                        : condition.lane) = numbers[0];
    }
  }
  return condition;
}

}  // namespace warpsim::debugger
