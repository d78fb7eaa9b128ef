// The interface of replacement policies; the built-in ones are in policies/. Each L1 and each slice
// of L2 has one. L1 gets a new one whenever a kernel's shared memory changes its number of sets.
#pragma once

#include "config/policy.h"
#include "timing/site.h"

namespace warpsim::timing {

// The associativity for which the caches and the built-in policies have a quicker path.
constexpr u32 kUsualWays = 16;

class Replacement {
 public:
  struct Setup {
    const config::Config& config;
    u32 sets;
    u32 ways;
    CacheSite& cache;  // Its `request` has the address, the PC and the warp behind each call.
  };

  virtual ~Replacement() = default;

  virtual void on_hit(u32 set, u32 way) = 0;
  virtual void on_fill(u32 set, u32 way) = 0;
  // Returns the way to evict. It is asked only when the set is full.
  virtual u32 victim(u32 set) = 0;
  // The set will be used soon. This is a hint for the simulator's speed, and models nothing.
  virtual void host_prefetch_set(u32 /*set*/) const {}
};

}  // namespace warpsim::timing
