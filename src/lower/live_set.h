// The registers in use at a point, as a walk back through a block changes them.
#pragma once

#include <vector>

#include "lower/ir.h"

namespace warpsim::lower {

class LiveSet {
 public:
  explicit LiveSet(const Function& function);

  void set(Register reg, bool live) {
    if (live_[reg] != live) pressure_ += live ? weight(reg) : -weight(reg);
    live_[reg] = live;
  }
  void step_back(const Instruction& instruction);

  [[nodiscard]] const std::vector<bool>& members() const { return live_; }
  // The registers of a thread that a value takes on the machine, and that all live ones take.
  [[nodiscard]] s32 weight(Register reg) const { return weights_[reg]; }
  [[nodiscard]] s32 pressure() const { return pressure_; }

 private:
  std::vector<bool> live_;
  std::vector<u8> weights_;
  s32 pressure_ = 0;
};

}  // namespace warpsim::lower
