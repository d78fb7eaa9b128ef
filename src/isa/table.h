// The table of forms. Each file of this folder adds one family of rows.
//
// A pattern is written much as in the PTX manual: `add{.rn|.rz}{.ftz}(.f32|.f64)`, where { } is
// optional and ( ) is a choice. Modifiers may come in any order, except that types, layouts and
// state spaces each keep theirs.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/registry.h"
#include "isa/semantics.h"

namespace warpsim::isa {

// The modifiers of an instruction that matched a pattern, without their dots.
class Modifiers {
 public:
  explicit Modifiers(std::string_view instruction);

  [[nodiscard]] bool has(std::string_view word) const;
  // 1 for `b` in choice({"a", "b"}); the length of the list if there is none of them.
  [[nodiscard]] u32 choice(std::initializer_list<std::string_view> words) const;
  [[nodiscard]] std::vector<std::string_view> types() const;
  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }

  [[nodiscard]] exec::Rounding rounding() const;  // from .rz or .rzi and their like
  [[nodiscard]] Space space() const;              // generic if none is named

 private:
  std::vector<std::string_view> words_;
};

struct Match {
  Semantics semantics;
  u32 least_architecture = 0;
  u32 row = 0;  // in Table::rows()
};

class Table {
 public:
  // It returns nothing for a combination of modifiers that it does not simulate.
  using Bind = std::function<std::optional<Semantics>(const Modifiers&)>;

  static const Table& instance();

  void add(std::string_view pattern, const Cost& cost, Semantics semantics);
  void add(std::string_view pattern, Bind bind);
  // The rows that follow, in this family, need at least this architecture.
  void since(u32 architecture) { architecture_ = architecture; }

  // Several rows match if they differ only in their operands.
  [[nodiscard]] std::vector<Match> find(std::string_view instruction) const;

  struct Row {
    std::string pattern;
    Bind bind;
    u32 least_architecture;
  };
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

 private:
  std::vector<Row> rows_;
  std::map<std::string, std::vector<u32>, std::less<>> by_opcode_;
  u32 architecture_ = 0;
};

class Family {
 public:
  explicit Family(void (*define)(Table&)) : define(define) { enrolled<Family>().push_back(this); }
  Family(const Family&) = delete;

  void (*const define)(Table&);
};

// The ways in which patterns name a C++ type.
struct TypeNames {
  std::string own;       // .s32
  std::string bits;      // .b32
  std::string integers;  // (.u32|.s32)
  std::string any;       // (.b32|.u32|.s32|.f32)

  TypeNames(char letter, u32 width);
};

// Calls `define(T{}, names)` for each type.
template <class... Types, class Define>
void for_types(Define define) {
  (define(Types{}, TypeNames(std::is_floating_point_v<Types> ? 'f'
                             : std::is_signed_v<Types>       ? 's'
                                                             : 'u',
                             8 * sizeof(Types))),
   ...);
}

}  // namespace warpsim::isa
