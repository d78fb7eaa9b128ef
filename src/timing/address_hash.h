// The interface of address hashes; the built-in ones are in policies/.
//
// Addresses are dealt out to slices and channels in stripes, a piece to each. A hash says at which
// of them a stripe begins, so any hash spreads contiguous data evenly.
#pragma once

#include "config/policy.h"

namespace warpsim::timing {

class AddressHash {
 public:
  struct Setup {
    const config::Config& config;
  };

  virtual ~AddressHash() = default;

  // A number below `units`. Several host threads call it at once.
  [[nodiscard]] virtual u32 first_unit(u32 stripe, u32 units) const = 0;
};

}  // namespace warpsim::timing
