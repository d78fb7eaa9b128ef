#include "exec/block.h"

#include <algorithm>

namespace warpsim::exec {

void Block::start(Grid& grid, u32 sm) {
  grid_ = &grid;
  id_ = grid.launch.grid.point(grid.blocks_started++);
  sm_ = sm;
  const u32 threads = grid.launch.block.volume();
  const u32 count = divide_up(threads, kWarpSize);
  if (warps_.size() < count) warps_.resize(count);
  for (u32 i = 0; i < count; ++i) {
    warps_[i].start(*this, i, (u64{1} << std::min(threads - i * kWarpSize, kWarpSize)) - 1);
  }
  live_ = (u64{1} << count) - 1;
  blocked_ = released_ = 0;
  barriers_ = {};
  // Zeroed, so that even a kernel that reads it too early gives the same result every time.
  shared_.assign(grid.occupancy.per_block.shared_bytes / sizeof shared_[0], {});
}

void Block::arrive(const Warp& warp, const Arrival& arrival) {
  Barrier& barrier = barriers_[arrival.barrier];
  ++barrier.arrived_warps;
  barrier.expected_warps = divide_up(arrival.threads, kWarpSize);
  barrier.votes += arrival.votes;
  barrier.voters += arrival.voters;
  if (arrival.waits) {
    barrier.waiting |= 1U << warp.index();
    blocked_ |= 1U << warp.index();
  }
  release_if_complete(barrier);
}

void Block::retire(const Warp& warp) {
  live_ &= ~(1U << warp.index());
  if (blocked_ == 0) return;
  for (Barrier& barrier : barriers_) release_if_complete(barrier);
}

void Block::release_if_complete(Barrier& barrier) {
  const u32 expected = barrier.expected_warps != 0 ? barrier.expected_warps : std::popcount(live_);
  if (barrier.arrived_warps < expected) return;
  if (barrier.voters != 0) {
    for (const u32 index : SetBits(barrier.waiting)) {
      warps_[index].barrier_votes = barrier.votes;
      warps_[index].barrier_voters = barrier.voters;
    }
  }
  blocked_ &= ~barrier.waiting;
  released_ |= barrier.waiting;
  barrier = {};
}

Error Block::deadlock() const {
  std::string text = fmt::format("deadlock in block ({},{},{})", id_.x, id_.y, id_.z);
  for (const u32 index : SetBits(live_)) {
    const auto* barrier = std::ranges::find_if(
        barriers_, [index](const Barrier& each) { return (each.waiting >> index) % 2 != 0; });
    const u32 op = warps_[index].next_op();
    if (barrier == barriers_.end()) {
      text += fmt::format("\n  warp {} waits at {} for its other lanes", index,
                          grid_->kernel().place(op));
    } else {
      text += fmt::format("\n  warp {} waits at {} on barrier {}, which {} warps have reached",
                          index, grid_->kernel().place(op - 1), barrier - barriers_.begin(),
                          barrier->arrived_warps);
    }
  }
  return {Status::kDeadlock, text};
}

}  // namespace warpsim::exec
