// Programmatic dependent launch. A grid may start once every block of its prerequisite has allowed
// that or has ended, and its warps then wait at `griddepcontrol.wait` for the prerequisite's end.
#pragma once

#include "timing/sm/warp_slot.h"

namespace warpsim::timing {

class DependentLaunches {
 public:
  explicit DependentLaunches(const config::Config& config);

  // Returns whether a grid that is held back may now start, and if so settles its times. No block
  // can start before `now`.
  [[nodiscard]] bool try_release(ResidentGrid& dependent, Cycle now) const;
  // The part of that which sets the start and the overhead.
  void release(exec::Grid& dependent, Cycle allowed, Cycle now) const;
  // The prerequisite has ended, which the engine has found at `now`.
  void end_prerequisite(ResidentGrid& dependent, Cycle now) const;

  [[nodiscard]] Cycles wait_latency() const { return wait_latency_; }

 private:
  const Cycles start_latency_;
  const Cycles wait_latency_;
};

}  // namespace warpsim::timing
