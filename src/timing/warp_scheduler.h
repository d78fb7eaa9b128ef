// The interface of warp schedulers; they are in policies/. Each sub-core has one.
#pragma once

#include "config/policy.h"

namespace warpsim::timing {

using SlotMask = u64;  // a bit for each warp of a sub-core
constexpr u32 kMostSlots = 64;

class WarpScheduler {
 public:
  struct Setup {
    const config::Config& config;
  };

  virtual ~WarpScheduler() = default;

  // A new warp has taken this slot.
  virtual void on_launch(u32 slot) = 0;
  // Chooses the warp that issues in this cycle. `eligible` is never empty.
  virtual u32 pick(SlotMask eligible) = 0;
};

}  // namespace warpsim::timing
