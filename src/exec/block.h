// A thread block: its warps, its shared memory and its barriers. It is data, and can be resumed.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "exec/grid.h"
#include "exec/sync/cluster.h"
#include "exec/warp/warp.h"

namespace warpsim::exec {

using WarpMask = u32;  // a bit for each warp of a block

// The coordinates of the block that starts as number `index`. A cluster's blocks start together.
Dim3 block_id(Dim3 grid, Dim3 cluster, u64 index);

class Block {
 public:
  static constexpr u32 kBarriers = 16;

  struct Arrival {
    u32 barrier = 0;
    u32 threads = 0;  // how many it expects; 0 for all
    bool waits = true;
    u32 votes = 0;
    u32 voters = 0;
  };

  // `forming` holds a cluster while only some of its blocks have started.
  void start(Grid& grid, u32 sm, u64 index, std::shared_ptr<Cluster>& forming);
  void bind(Context& context) {
    context.grid = grid_;
    context.block = this;
    context.shared = shared_data_;
    context.shared_bytes = shared_bytes_;
    context.shared_base = shared_base_;
    context.observer = observer_;
  }

  [[nodiscard]] Grid& grid() const { return *grid_; }
  [[nodiscard]] Dim3 id() const { return id_; }
  [[nodiscard]] u64 index() const { return index_; }
  [[nodiscard]] Seat seat() const { return seat_; }  // if the grid has a survey
  [[nodiscard]] u32 sm() const { return sm_; }
  [[nodiscard]] u32 rank() const { return rank_; }
  // Between shared addresses and the ranks of the blocks that they lie in.
  [[nodiscard]] u32 rank_of(u32 address) const {
    return static_cast<u8>((address >> kRankShift) - (shared_base_ >> kRankShift) + rank_);
  }
  [[nodiscard]] u32 address_in(u32 rank, u32 address) const {
    return ((rank - rank_) << kRankShift) + shared_base_ + (address & kOffsetMask);
  }
  const std::shared_ptr<Cluster>& cluster();
  // Where the shared memory of the cluster's first block starts.
  [[nodiscard]] std::byte* cluster_shared() const {
    return shared_data_ - u64{rank_} * shared_bytes_;
  }
  [[nodiscard]] Warp& warp(u32 index) { return warps_[index]; }
  [[nodiscard]] const Warp& warp(u32 index) const { return warps_[index]; }
  [[nodiscard]] WarpMask live() const { return live_; }
  [[nodiscard]] WarpMask blocked() const { return blocked_; }
  [[nodiscard]] bool is_blocked(const Warp& warp) const {
    return ((blocked_ | released_) >> warp.index()) % 2 != 0;
  }

  void arrive(const Warp& warp, const Arrival& arrival);
  void retire(const Warp& warp, Completions& completions);

  // The warp waits, and then tries its micro-op again: after any news, or when `limit` has passed.
  void suspend(Warp& warp, Cycles limit = {});
  [[nodiscard]] bool is_suspended(const Warp& warp) const {
    return (suspended_ >> warp.index()) % 2 != 0;
  }
  void wake_suspended() { wake(suspended_); }
  // Ends the waits of those of `warps` that have a limit. Returns whether there were any.
  bool time_out(WarpMask warps);

  void change_mbarrier(u32 offset, const Mbarrier::Change& change);

  void arrive_in_cluster(Warp& warp, Completions& completions);
  void note_cluster_arrivals(u32 rank, u32 arrivals);
  // How often all threads of the cluster have arrived, as far as this block has heard.
  [[nodiscard]] u32 cluster_arrivals() const;
  // The warps that barriers have let go since the last call.
  WarpMask take_released() { return std::exchange(released_, 0); }

  // Where a warp that cannot go on waits, and "for" what or "on" which barrier.
  struct Waiting {
    u32 op;
    std::string cause;
  };
  [[nodiscard]] Waiting waiting_of(const Warp& warp) const;
  // The same for all its warps, in words.
  [[nodiscard]] std::string waits() const;
  // Both tell the observer of an error that ends the kernel, and return it.
  [[nodiscard]] Error announce(std::optional<u32> thread, Error error) const;
  [[nodiscard]] Error deadlock() const;

  AllocationSet allocations_read = 0;
  u64 update_generation = 0;  // as a warp's, for the updates that a barrier has passed on
  // In functional mode. A warp is leading if it has opened a barrier and run on to a hold, so that
  // it has had one turn more than the others.
  WarpMask held = 0;
  WarpMask leading = 0;

 private:
  struct Barrier {
    u32 arrived_warps = 0;
    u32 expected_warps = 0;  // 0 for all that are live
    WarpMask arrived = 0;
    WarpMask waiting = 0;
    u32 votes = 0;
    u32 voters = 0;
  };

  [[nodiscard]] std::string wait_of(const Warp& warp) const;
  void join_cluster(std::shared_ptr<Cluster>& forming);
  void release_if_complete(Barrier& barrier);
  void wake(WarpMask warps);
  void announce_arrivals(Completions& completions);

  Grid* grid_ = nullptr;
  observe::Observer* observer_ = nullptr;  // if it watches execution
  u64 index_ = 0;
  Dim3 id_;
  Seat seat_;
  u32 sm_ = 0;
  u32 rank_ = 0;
  WarpMask live_ = 0;
  WarpMask blocked_ = 0;
  WarpMask released_ = 0;
  WarpMask suspended_ = 0;  // of the blocked
  u32 shared_bytes_ = 0;
  u32 shared_base_ = 0;
  std::byte* shared_data_ = nullptr;
  HugeVector<Warp> warps_;
  SharedMemory lone_shared_;
  std::array<Barrier, kBarriers> barriers_;

  std::shared_ptr<Cluster> cluster_;   // for a lone block, made when it is needed
  std::vector<u32> cluster_arrivals_;  // by rank
};

}  // namespace warpsim::exec
