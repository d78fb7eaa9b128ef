// The words of PTX 9, whether or not they can be simulated.
#pragma once

#include <string_view>

namespace warpsim::ptx {

// `word` is without modifiers: "ld".
bool is_opcode(std::string_view word);

// `name` is without a component: "%tid".
bool is_special_register(std::string_view name);

}  // namespace warpsim::ptx
