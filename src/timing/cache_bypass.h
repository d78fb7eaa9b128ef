// The interface of bypass policies. Each L1 and each slice of L2 has one.
#pragma once

#include "config/policy.h"
#include "timing/site.h"

namespace warpsim::timing {

class CacheBypass {
 public:
  struct Setup {
    const config::Config& config;
    CacheSite& cache;
  };

  virtual ~CacheBypass() = default;

  // A read has found that its line is not in the cache. If this returns true, the data goes past
  // the cache and nothing is evicted for it.
  virtual bool bypasses(const Request& request) = 0;
};

}  // namespace warpsim::timing
