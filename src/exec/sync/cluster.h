// Blocks that run at the same time and can reach each other's shared memory.
#pragma once

#include <memory>
#include <vector>

#include "exec/context.h"
#include "exec/sync/mbarrier.h"

namespace warpsim::exec {

using SharedMemory = HugeVector<Lanes<u32>>;

struct Cluster {
  static constexpr u32 kMostBlocks = 16;

  struct Member {
    Block* block;  // null once it has finished
    u32 sm;
  };

  std::vector<Member> members;  // by rank
  // Of all of them, in that order. A block's part outlives it, since the others may be behind.
  SharedMemory shared;
};

// A shared address names its block above these bits; see Block::rank_of.
constexpr u32 kRankShift = 24;
constexpr u32 kOffsetMask = (1U << kRankShift) - 1;

// A generic address holds the rank itself, so that it means the same throughout the cluster.
u64 generic_of_shared(const Block& block, u32 address);
u32 shared_of_generic(const Block& block, u64 address);

struct SharedPlace {
  u32 rank;
  u32 offset;
  std::byte* data;
};

// For a shared or a generic address. It faults unless the range is aligned and in the cluster.
SharedPlace locate_shared(Context& context, const MicroOp& op, u32 lane, u64 address, u32 bytes,
                          u32 alignment);

// News for a block, which takes time to get there.
struct Signal {
  enum class Kind : u8 { kMbarrier, kClusterBarrier };

  Kind kind = Kind::kMbarrier;
  std::shared_ptr<Cluster> cluster;
  u32 rank = 0;  // of the block that it is for

  u32 offset = 0;  // of the mbarrier
  Mbarrier::Change change{};

  u32 sender = 0;    // the rank of a block
  u32 arrivals = 0;  // and how often all of it has come to the cluster's barrier

  [[nodiscard]] const Cluster::Member& target() const { return cluster->members[rank]; }
  void deliver() const;
};

Signal signal_for(Context& context, const SharedPlace& mbarrier, const Mbarrier::Change& change);

}  // namespace warpsim::exec
