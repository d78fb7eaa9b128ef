// How L2 and DRAM are divided, and where a line lives.
//
// A large L2 is split into partitions. Each line has a home slice, next to its DRAM. An SM talks
// only to its own partition, which keeps copies of lines whose home is in another. A shard is some
// slices of each partition and their channels: all that one line ever meets.
#pragma once

#include <memory>

#include "timing/interleave.h"

namespace warpsim::timing {

extern const config::Option<u32> kL2Slices;

class MemoryLayout {
 public:
  explicit MemoryLayout(const config::Config& config);

  // A shard counts its lines from 0.
  [[nodiscard]] Interleave::Place shard_of(u32 line) const { return over_shards_.place(line); }
  // These take a line of a shard.
  [[nodiscard]] Interleave::Place home_of(u32 line) const { return over_slices_.place(line); }
  [[nodiscard]] Interleave::Place channel_of(u32 line) const { return over_channels_.place(line); }

  const Cycles hop;  // between an SM and L2
  const Cycles slice_latency;
  const u32 partitions;
  const u32 shards;
  const u32 slices;    // of a shard
  const u32 channels;  // of a shard

 private:
  const std::unique_ptr<AddressHash> hash_;
  const Interleave over_shards_;
  const Interleave over_slices_;
  const Interleave over_channels_;
};

}  // namespace warpsim::timing
