// When one grid's `__constant__` data is in one SM. A small cache serves the sub-cores, and the
// GPC's cache behind it holds all constants once they have come. Both start empty with each launch.
// Misses take their latency, but no bandwidth. Parameters come with the launch, and never miss.
#pragma once

#include <unordered_map>
#include <vector>

#include "config/config.h"

namespace warpsim::timing {

class ConstantCache {
 public:
  static constexpr u32 kLineBytes = 64;

  explicit ConstantCache(const config::Config& config);

  void start(Cycles miss_latency);
  // Returns the cycle from which the line is in the SM's cache.
  Cycle read(Cycle now, u32 line);

 private:
  struct Line {
    u32 number = ~0U;
    Cycle arrival;
  };

  const Cycles group_latency_;
  Cycles miss_latency_;
  std::vector<Line> lines_;                  // direct-mapped
  std::unordered_map<u32, Cycle> in_group_;  // when each piece got there
};

}  // namespace warpsim::timing
