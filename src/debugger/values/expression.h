// An expression of C, with gdb's `@`, registers such as %r1, and casts such as (shared float*).
#pragma once

#include "debugger/values/value.h"

namespace warpsim::debugger {

struct Expression {
  enum class Kind : u8 {
    kLiteral,
    kName,
    kUnary,
    kBinary,  // also "[" and "="
    kChoice,
    kMember,
    kType,  // with "*" for a pointer to its operand
    kCast,  // to its first operand; `text` may name a space
  };

  // It refuses what is not one, with the place.
  static Expression parse(std::string_view text);

  [[nodiscard]] Value evaluate(Environment& environment) const;
  // It changes nothing, and may itself be a type.
  [[nodiscard]] const Type& type(Environment& environment) const;
  [[nodiscard]] bool assigns() const;

  Kind kind = Kind::kLiteral;
  std::string text{};  // the name, or the operator
  std::vector<Expression> operands{};
  Value literal{};
};

}  // namespace warpsim::debugger
