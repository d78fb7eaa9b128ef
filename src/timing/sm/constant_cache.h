// When one grid's `__constant__` data is in one SM. A small cache serves the sub-cores, and the
// GPC's cache behind it holds all constants once they have come. Both start empty with each launch.
// Misses take their latency, but no bandwidth. The launch leaves its parameters in the GPC's cache.
#pragma once

#include <array>
#include <unordered_map>

#include "base/huge_pages.h"
#include "config/config.h"

namespace warpsim::timing {

class ConstantCache {
 public:
  static constexpr u32 kLineBytes = 64;
  static constexpr u32 kParameterLines = 68;  // The limit on parameters was 4 KiB until CUDA 12.

  explicit ConstantCache(const config::Config& config);

  void start(Cycles miss_latency);
  // Returns the cycle from which the line is in the SM's cache.
  Cycle read(Cycle now, u32 line);
  // The same for a line of the launch's parameters, which stays once it has come.
  Cycle read_parameters(Cycle now, u8 line) {
    if (parameters_[line] == kNever) parameters_[line] = now + group_latency_;
    return parameters_[line];
  }

 private:
  struct Line {
    u32 number = ~0U;
    Cycle arrival;
  };

  const Cycles group_latency_;
  Cycles miss_latency_;
  HugeVector<Line> lines_;                   // direct-mapped
  std::unordered_map<u32, Cycle> in_group_;  // when each piece got there
  std::array<Cycle, kParameterLines> parameters_{};
};

}  // namespace warpsim::timing
