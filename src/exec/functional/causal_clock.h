// Keeps the clocks of functional mode consistent. Each warp's is an estimate from its own
// instructions, so without this a warp could read an earlier time than one that it has heard from.
// They are Lamport's clocks: a signal leaves its time at its address, and a reader takes it up.
#pragma once

#include <array>

#include "exec/context.h"

namespace warpsim::exec {

class CausalClock {
 public:
  // Runs an ordered micro-op, other than a block's barrier.
  void run(Context& context, const MicroOp& op, LaneMask lanes);

 private:
  // By a hash of the address. Where two meet, a clock only runs ahead.
  std::array<s64, 4096> times_{};
};

}  // namespace warpsim::exec
