// The interface of block dispatchers; they are in policies/. One chooses the SM for each block that
// is in no cluster.
#pragma once

#include <span>

#include "config/policy.h"

namespace warpsim::timing {

class BlockDispatcher {
 public:
  struct Setup {
    const config::Config& config;
  };

  virtual ~BlockDispatcher() = default;

  // `block` counts from the grid's first. `places` says for each SM how many more of its blocks
  // fit there, and is not all zeros.
  virtual u32 choose(u64 block, std::span<const u32> places) = 0;
};

}  // namespace warpsim::timing
