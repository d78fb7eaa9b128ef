// The registers in use at a point, as a walk back through a block changes them.
#pragma once

#include <vector>

#include "lower/ir.h"

namespace warpsim::lower {

// The machine's registers that a value takes.
constexpr s32 weight_of(Width width) {
  return width == Width::kWide ? 2 : width == Width::kWord ? 1 : 0;
}

class LiveSet {
 public:
  explicit LiveSet(const Function& function)
      : function_(function), live_(function.registers.size()) {}

  void set(Register reg, bool live) {
    if (live_[reg] != live) pressure_ += (live ? 1 : -1) * weight_of(function_.registers[reg]);
    live_[reg] = live;
  }
  void step_back(const Instruction& instruction) {
    for (const Register reg : instruction.results)
      set(reg, !instruction.overwrites() && live_[reg]);
    instruction.for_each_read([this](Register reg) { set(reg, true); });
  }

  [[nodiscard]] const std::vector<bool>& members() const { return live_; }
  [[nodiscard]] s32 pressure() const { return pressure_; }

 private:
  const Function& function_;
  std::vector<bool> live_;
  s32 pressure_ = 0;
};

}  // namespace warpsim::lower
