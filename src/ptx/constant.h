// PTX's literals and constant expressions. They are folded as they are parsed.
#pragma once

#include <string_view>

#include "ptx/syntax.h"

namespace warpsim::ptx {

// These throw an Error that gives the cause but not the place.
Operand integer_literal(std::string_view text);
Operand float_literal(std::string_view text);
Operand fold(std::string_view operation, Operand operand);
Operand fold(Operand left, std::string_view operation, Operand right);
Operand fold_choice(Operand condition, Operand if_true, Operand if_false);
u64 integer_value(Operand operand);

// A number's encoding as a value of `type`, such as "f32".
u64 encode_constant(const Operand& number, std::string_view type);

}  // namespace warpsim::ptx
