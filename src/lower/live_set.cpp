#include "lower/live_set.h"

namespace warpsim::lower {
namespace {

// In a uniform register, or in no register because it is an operand from constant memory.
bool leaves_one_value_for_warp(const Instruction& instruction) {
  return instruction.cost.is_free() ? instruction.is<"ld.const">()
                                    : instruction.cost.parts().back().unit == Unit::kUniform;
}

}  // namespace

LiveSet::LiveSet(const Function& function)
    : live_(function.registers.size()), weights_(live_.size()) {
  for (const Block& block : function.blocks) {
    for (const Instruction& instruction : block.code) {
      if (leaves_one_value_for_warp(instruction)) continue;
      for (const Register reg : instruction.results) {
        const Width width = function.registers[reg];
        weights_[reg] = width == Width::kWide ? 2 : width == Width::kWord ? 1 : 0;
      }
    }
  }
}

void LiveSet::step_back(const Instruction& instruction) {
  for (const Register reg : instruction.results) set(reg, !instruction.overwrites() && live_[reg]);
  instruction.for_each_read([this](Register reg) { set(reg, true); });
}

}  // namespace warpsim::lower
