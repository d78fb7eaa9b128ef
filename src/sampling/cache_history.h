// Follows what L2 would hold while work goes past the cycle model, and brings the model's L2 up to
// date when it is needed again. To pass every line through that at once would cost more than the
// functional run does.
#pragma once

#include <span>

#include "sampling/recent_chunks.h"
#include "timing/engine/gpu.h"

namespace warpsim::sampling {

// What a launch has used, in the order of Footprint::chunks().
std::vector<Use> uses_of(const exec::Footprint& footprint, const exec::PageTable& pages);

class CacheHistory {
 public:
  // A launch's lines that L2 would not have had at hand.
  struct Misses {
    u64 reads = 0;
    u64 writes = 0;
    u64 far_reads = 0;  // of lines that have only been written, and so have no copy yet
  };

  // With `is_flushed`, each launch starts with an empty cache.
  CacheHistory(const config::Config& config, timing::Gpu& gpu, bool is_flushed);

  // For each launch, once and in order.
  Misses add(std::span<const Use> uses);
  // The cycle model has not seen these.
  void owe(std::span<const Use> uses);
  void host_wrote(u64 physical, u64 bytes);
  // Before the cycle model runs.
  void settle();

 private:
  timing::Gpu& gpu_;
  const bool is_flushed_;
  const u64 capacity_;  // in lines
  // With two partitions L2 holds a line once or twice, and its sets do not fill evenly. So a line
  // that the smaller of these has is surely there, and one that the larger lacks is gone.
  RecentChunks larger_;
  RecentChunks smaller_;
  RecentChunks owed_;
};

}  // namespace warpsim::sampling
