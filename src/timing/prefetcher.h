// The interface of L1's prefetchers; the built-in ones are in policies/. Each SM has one.
#pragma once

#include <vector>

#include "config/policy.h"
#include "timing/site.h"

namespace warpsim::timing {

class Prefetcher {
 public:
  struct Setup {
    const config::Config& config;
    SmSite& sm;  // Its `request` has the PC and the warp behind each call.
  };

  virtual ~Prefetcher() = default;

  // A load has missed, or is the first to use a prefetched line. Adds the physical lines and the
  // sectors to fetch to `wanted`. L1 drops those that it has, and all while it is congested.
  virtual void on_demand(const exec::LineAccess& access, std::vector<exec::LineAccess>& wanted) = 0;

  // A prefetcher that sets this is also called for the loads that hit.
  bool sees_hits = false;
};

}  // namespace warpsim::timing
