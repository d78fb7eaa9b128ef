// Where and when a grid spent its time, for the statistics and the trace.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/types.h"

namespace warpsim::exec {

struct Context;

// Of one micro-op.
struct OpCounts {
  static constexpr std::size_t kMostStalls = 16;

  u64 issued = 0;      // machine instructions
  u64 executions = 0;  // those with any lane
  u64 lanes = 0;       // over the executions
  u64 sectors = 0;     // of global and local memory
  u64 bytes = 0;       // of those, what the lanes asked for
  u64 passes = 0;      // over the banks of shared memory, or through the constant cache
  std::array<s64, kMostStalls> stalls{};  // before it issued, by timing::Stall
};

class Profile {
 public:
  // Totals since the grid started, but for `blocks`.
  struct Sample {
    Cycle at;
    u64 blocks = 0;  // resident
    u64 issued = 0;
    u64 l2_sectors = 0;
    u64 dram_bytes = 0;
  };

  explicit Profile(std::size_t ops) : ops_(ops) {}

  // One for each micro-op. Each host thread has its own, and is known by its context.
  OpCounts* part_of(const Context* context);
  [[nodiscard]] std::vector<OpCounts> merged() const;

  // For a launch that did `factor` times the work, `delay` later.
  [[nodiscard]] std::unique_ptr<Profile> scaled(double factor, Cycles delay) const;

  [[nodiscard]] bool is_sample_due(Cycle now) const { return now >= next_sample_; }
  // However long the grid runs, it keeps a bounded number, evenly spread.
  void add(const Sample& sample);
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

 private:
  const std::size_t ops_;
  std::mutex mutex_;
  std::map<const Context*, std::vector<OpCounts>> parts_;

  std::vector<Sample> samples_;
  Cycles period_{128};
  Cycle next_sample_;
};

}  // namespace warpsim::exec
