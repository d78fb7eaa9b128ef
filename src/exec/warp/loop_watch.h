// Sees the turns of a warp's loops, while the warp is suspected of waiting for ever.
#pragma once

#include "exec/context.h"

namespace warpsim::exec {

class LoopWatch {
 public:
  virtual ~LoopWatch() = default;

  // Before a volatile access, an atomic, a fence, a sleep or a read of the clock.
  virtual void on_ordered(const Context& context, const MicroOp& op, LaneMask lanes) = 0;
  // Before a branch backwards. It may throw, to end the kernel.
  virtual void on_turn(const Context& context, const MicroOp& branch) = 0;
  // Where it spins and on what; empty if it does not.
  [[nodiscard]] virtual std::string describe(const Kernel& kernel) const = 0;
};

}  // namespace warpsim::exec
