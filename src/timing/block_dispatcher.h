// The interface of block dispatchers; the built-in ones are in policies/. The block scheduler has
// one, and asks it where each block goes.
#pragma once

#include <span>

#include "config/policy.h"
#include "timing/site.h"

namespace warpsim::timing {

// What a dispatcher returns to refuse a block.
constexpr u32 kNoSm = ~0U;

class BlockDispatcher {
 public:
  struct Setup {
    const config::Config& config;
    GpuSite& gpu;  // Its `grid_in_hand` is the grid behind each call.
  };

  virtual ~BlockDispatcher() = default;

  // Returns the SM for a block that is in no cluster. `block` counts from the grid's first.
  // `places` says for each SM how many more of the grid's blocks fit there, and is not all zeros.
  // After kNoSm the next grid has its turn, and this one is offered again when a block ends or the
  // set of waiting grids changes.
  virtual u32 choose(u64 block, std::span<const u32> places) = 0;

  // A cluster goes to the emptiest SMs of one GPC, among those for which this returns true.
  virtual bool takes_cluster(u32 /*sm*/) { return true; }

  // On hardware, a grid whose next block fits nowhere holds up the later grids. A dispatcher that
  // sets this lets them pass.
  bool lets_grids_pass = false;
};

}  // namespace warpsim::timing
