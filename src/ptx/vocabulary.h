// The words of PTX 9, whether or not they can be simulated.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpsim::ptx {

const std::vector<std::string>& opcodes();
// Without the numbered ones, such as %envreg0.
const std::vector<std::string>& special_registers();

// `word` is without modifiers: "ld".
bool is_opcode(std::string_view word);

// `name` is without a component: "%tid".
bool is_special_register(std::string_view name);
// %tid.x, %tid.y and %tid.z for %tid; nothing for a name that is no special vector.
std::span<const std::string_view> components_of(std::string_view name);

}  // namespace warpsim::ptx
