// The interface of replacement policies; they are in policies/.
#pragma once

#include "config/policy.h"

namespace warpsim::timing {

class Replacement {
 public:
  struct Setup {
    const config::Config& config;
    u32 sets;
    u32 ways;
  };

  virtual ~Replacement() = default;

  virtual void on_hit(u32 set, u32 way) = 0;
  virtual void on_fill(u32 set, u32 way) = 0;
  // Asked only when the set is full.
  virtual u32 victim(u32 set) = 0;
  // For the simulator's own speed: the set will be used soon.
  virtual void warm_set(u32 /*set*/) const {}
};

}  // namespace warpsim::timing
