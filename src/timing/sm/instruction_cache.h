// When one grid's code is in one SM. It starts empty with each launch, and a prefetcher runs ahead
// of the warps. Code comes from a cache of the SM's GPC if it fits there, even in its first
// launch, and else from L2. Fetches take their latency, but no bandwidth.
#pragma once

#include <deque>
#include <vector>

#include "config/config.h"
#include "timing/stall.h"

namespace warpsim::timing {

class InstructionCache {
 public:
  static constexpr u32 kInstructionsPerLine = 8;
  static constexpr Wait kUnasked{kNever, Stall::kFetch};

  explicit InstructionCache(const config::Config& config);

  void start(u32 lines, Cycles l2_latency);

  // By line, when it is there, or kUnasked. The list stays in its place until start().
  [[nodiscard]] const Wait* usable() const { return usable_.data(); }
  // Returns when a line that was unasked is there.
  Wait demand(u32 line, Cycle now);

 private:
  void add(u32 line, Cycle arrival);

  std::vector<Cycle> arrivals_;  // by line; kNever if it is not on its way
  std::vector<Wait> usable_;     // the same, but only once a warp has asked
  std::deque<u32> held_;         // the oldest first
  const u32 capacity_;
  const u32 group_capacity_;
  const u32 lines_ahead_;
  const Cycles group_latency_;
  Cycles latency_;
};

}  // namespace warpsim::timing
