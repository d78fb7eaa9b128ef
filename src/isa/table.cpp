#include "isa/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace warpsim::isa {
namespace {

// Words of one order, other than kFree, must appear as they do in the pattern.
enum Order : u8 { kFree, kType, kLayout, kSpace, kOrders };

bool is_type(std::string_view word) {
  if (word == "pred") return true;
  for (const std::string_view stem : {"b", "u", "s", "f", "bf", "tf", "e", "ue"}) {
    if (word.starts_with(stem) && word.size() > stem.size() &&
        std::isdigit(word[stem.size()]) != 0) {
      return word != "f4e" && word != "b4e";  // modes of prmt
    }
  }
  return false;
}

Order order_of(std::string_view word) {
  if (is_type(word)) return kType;
  if (word == "row" || word == "col") return kLayout;
  return word == "global" || word.starts_with("shared") ? kSpace : kFree;
}

struct Group {
  std::string_view choices;  // ".a|.b"
  bool is_optional = false;
  bool is_filled = false;

  [[nodiscard]] bool offers(std::string_view word) const {
    for (std::string_view rest = choices; !rest.empty();) {
      const std::size_t end = std::min(rest.find('|'), rest.size());
      if (rest.substr(1, end - 1) == word) return true;
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    return false;
  }
};

std::vector<Group> groups_of(std::string_view pattern) {
  std::vector<Group> groups;
  while (!pattern.empty()) {
    if (pattern[0] == '.') {
      const std::size_t end = std::min(pattern.find_first_of(".{(", 1), pattern.size());
      groups.push_back({pattern.substr(0, end)});
      pattern.remove_prefix(end);
    } else {
      const std::size_t end = pattern.find_first_of("})");
      groups.push_back({pattern.substr(1, end - 1), pattern[0] == '{'});
      pattern.remove_prefix(end + 1);
    }
  }
  return groups;
}

bool matches(std::string_view pattern, const Modifiers& modifiers) {
  // Most rows differ in a word that is not there at all.
  const auto is_absent = [pattern](std::string_view word) {
    return pattern.find(word) == std::string_view::npos;
  };
  if (std::ranges::any_of(modifiers.words(), is_absent)) return false;

  std::vector<Group> groups = groups_of(pattern);
  std::array<std::size_t, kOrders> earliest{};
  for (const std::string_view word : modifiers.words()) {
    const Order order = order_of(word);
    std::size_t at = earliest[order];
    while (at < groups.size() && (groups[at].is_filled || !groups[at].offers(word))) ++at;
    if (at == groups.size()) return false;
    groups[at].is_filled = true;
    if (order != kFree) earliest[order] = at;
  }
  return std::ranges::all_of(groups, [](const Group& g) { return g.is_filled || g.is_optional; });
}

}  // namespace

Modifiers::Modifiers(std::string_view instruction) {
  for (std::size_t dot = instruction.find('.'); dot != std::string_view::npos;) {
    const std::size_t next = instruction.find('.', dot + 1);
    words_.push_back(instruction.substr(dot + 1, next - dot - 1));
    dot = next;
  }
}

bool Modifiers::has(std::string_view word) const { return std::ranges::count(words_, word) != 0; }

u32 Modifiers::choice(std::initializer_list<std::string_view> words) const {
  return std::ranges::find_if(words, [this](auto word) { return has(word); }) - words.begin();
}

std::vector<std::string_view> Modifiers::types() const {
  std::vector<std::string_view> types;
  std::ranges::copy_if(words_, std::back_inserter(types), is_type);
  return types;
}

exec::Rounding Modifiers::rounding() const {
  return static_cast<exec::Rounding>(choice({"rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"}) %
                                     4);
}

Space Modifiers::space() const {
  for (const std::string_view word : words_) {
    const std::string_view stem = word.substr(0, word.find(':'));
    if (stem == "global") return Space::kGlobal;
    if (stem == "shared") return Space::kShared;
    if (stem == "local") return Space::kLocal;
    if (stem == "const") return Space::kConstant;
    if (stem == "param") return Space::kParameter;
  }
  return Space::kGeneric;
}

const Table& Table::instance() {
  static const Table* const table = [] {
    auto* filled = new Table;
    for (const Family* family : enrolled<Family>()) {
      filled->since(0);
      family->define(*filled);
    }
    return filled;
  }();
  return *table;
}

void Table::add(std::string_view pattern, const Cost& cost, Semantics semantics) {
  semantics.cost = cost;
  add(pattern, [fixed = std::move(semantics)](const Modifiers&) { return fixed; });
}

void Table::add(std::string_view pattern, Bind bind) {
  const std::size_t end = std::min(pattern.find_first_of(".{("), pattern.size());
  by_opcode_[std::string(pattern.substr(0, end))].push_back(rows_.size());
  rows_.push_back({std::string(pattern), std::move(bind), architecture_});
}

std::vector<Match> Table::find(std::string_view instruction) const {
  std::vector<Match> found;
  const auto rows = by_opcode_.find(instruction.substr(0, instruction.find('.')));
  if (rows == by_opcode_.end()) return found;
  const Modifiers modifiers(instruction);
  for (const u32 index : rows->second) {
    const Row& row = rows_[index];
    if (!matches(std::string_view(row.pattern).substr(rows->first.size()), modifiers)) continue;
    if (std::optional<Semantics> semantics = row.bind(modifiers)) {
      found.push_back({std::move(*semantics), row.least_architecture, index});
    }
  }
  return found;
}

TypeNames::TypeNames(char letter, u32 width)
    : own(fmt::format(".{}{}", letter, width)),
      bits(fmt::format(".b{}", width)),
      integers(fmt::format("(.u{0}|.s{0})", width)),
      any(fmt::format("(.b{0}|.u{0}|.s{0}{1})", width,
                      width < 32 ? "" : fmt::format("|.f{}", width))) {}

}  // namespace warpsim::isa
