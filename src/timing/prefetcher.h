// The interface of L1's prefetchers; they are in policies/. Each SM has one.
#pragma once

#include <vector>

#include "config/policy.h"
#include "exec/trace.h"

namespace warpsim::timing {

class Prefetcher {
 public:
  struct Setup {
    const config::Config& config;
  };

  virtual ~Prefetcher() = default;

  // A load has missed, or is the first to use a prefetched line. Adds what to fetch to `wanted`.
  virtual void on_demand(const exec::LineAccess& access, std::vector<exec::LineAccess>& wanted) = 0;
};

}  // namespace warpsim::timing
