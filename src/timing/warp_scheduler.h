// The interface of warp schedulers; the built-in ones are in policies/. Each sub-core has one.
#pragma once

#include "config/policy.h"
#include "timing/site.h"

namespace warpsim::timing {

using SlotMask = u64;  // a bit for each warp of a sub-core
constexpr u32 kMostSlots = 64;

// A scheduler's view of its sub-core. It is small, and meant to be copied.
struct SubCoreView {
  SmSite& sm;
  u32 index;

  // The SM's name for the warp in one of this sub-core's slots.
  [[nodiscard]] u32 warp_id(u32 slot) const { return slot * sm.sub_cores + index; }
  // Throws if the slot is empty.
  [[nodiscard]] WarpInfo warp(u32 slot) const { return sm.warp(warp_id(slot)).value(); }
};

class WarpScheduler {
 public:
  struct Setup {
    const config::Config& config;
    SubCoreView sub_core;
  };

  virtual ~WarpScheduler() = default;

  // A new warp has taken this slot.
  virtual void on_launch(u32 /*slot*/) {}
  // Returns the slot of the warp that issues in this cycle, which must be one of `eligible`. That
  // mask is never empty. A scheduler that throttles returns kNoWarp, and is asked again in the
  // next cycle.
  virtual u32 pick(SlotMask eligible) = 0;
};

}  // namespace warpsim::timing
