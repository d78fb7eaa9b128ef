// When one grid's code is in one SM. It starts empty with each launch, and a prefetcher runs ahead
// of the warps. Behind it stand a cache that the SM's group shares, and L2; fetches take their
// latency, but none of their bandwidth.
#pragma once

#include <deque>
#include <vector>

#include "config/config.h"
#include "timing/stall.h"

namespace warpsim::timing {

class InstructionCache {
 public:
  static constexpr u32 kInstructionsPerLine = 8;

  explicit InstructionCache(const config::Config& config);

  // `is_known` says that the group's cache has seen this code before.
  void start(u32 lines, bool is_known, Cycles l2_latency);

  Wait wait_for(u32 line, Cycle now) {
    if (usable_[line] == kNever) [[unlikely]] demand(line, now);
    return {usable_[line], Stall::kFetch};
  }

 private:
  struct Line {
    Cycle arrival = kNever;
    bool was_fetched = false;
  };

  void demand(u32 line, Cycle now);
  void add(u32 line, Cycle arrival);

  std::vector<Cycle> usable_;  // as `arrival`, but only once a warp has asked
  std::vector<Line> lines_;
  std::deque<u32> held_;  // the oldest first
  const u32 capacity_;
  const u32 group_capacity_;
  const u32 lines_ahead_;
  const Cycles group_latency_;
  Cycles first_latency_;
  Cycles later_latency_;
};

}  // namespace warpsim::timing
