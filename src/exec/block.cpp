#include "exec/block.h"

#include <algorithm>

#include "exec/sync/completions.h"

#include "exec/survey.h"

namespace warpsim::exec {

Dim3 block_id(Dim3 grid, Dim3 cluster, u64 index) {
  const u64 rank = index % cluster.volume();
  const Dim3 clusters{grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z};
  const Dim3 outer = clusters.point(index / cluster.volume());
  const Dim3 inner = rank == 0 ? Dim3{0, 0, 0} : cluster.point(rank);
  return {outer.x * cluster.x + inner.x, outer.y * cluster.y + inner.y,
          outer.z * cluster.z + inner.z};
}

void Block::start(Grid& grid, u32 sm, u64 index, std::shared_ptr<Cluster>& forming) {
  grid_ = &grid;
  sm_ = sm;
  const Dim3 shape = grid.launch.cluster;
  index_ = index;
  if (grid.survey != nullptr) seat_ = grid.survey->seat_of(index, grid);
  rank_ = index % shape.volume();
  id_ = block_id(grid.launch.grid, shape, index);
  const u32 threads = grid.launch.block.volume();
  const u32 count = divide_up(threads, kWarpSize);
  if (warps_.size() < count) warps_.resize(count);
  for (u32 i = 0; i < count; ++i) {
    warps_[i].start(*this, i, (u64{1} << std::min(threads - i * kWarpSize, kWarpSize)) - 1);
  }
  live_ = (u64{1} << count) - 1;
  blocked_ = released_ = suspended_ = held = leading = 0;
  allocations_read = 0;
  update_generation = 0;
  shared_base_ = grid.kernel().has_cluster_addresses ? rank_ << kRankShift : 0;
  barriers_ = {};
  cluster_.reset();
  if (shape.volume() > 1) join_cluster(forming);
  shared_bytes_ = grid.occupancy.per_block.shared_bytes + grid.kernel().shared_gaps;
  SharedMemory& shared = cluster_ ? cluster_->shared : lone_shared_;
  // Zeroed, so that even a kernel that reads it too early gives the same result every time.
  if (rank_ == 0) shared.assign(shape.volume() * shared_bytes_ / sizeof shared[0], {});
  shared_data_ = reinterpret_cast<std::byte*>(shared.data()) + u64{rank_} * shared_bytes_;
  observer_ =
      grid.observer != nullptr && grid.observer->watches_execution ? grid.observer : nullptr;
  if (observer_ != nullptr) observer_->on_block_start(*this);
}

void Block::join_cluster(std::shared_ptr<Cluster>& forming) {
  const u32 blocks = grid_->launch.cluster.volume();
  cluster_ = rank_ == 0 ? std::make_shared<Cluster>() : forming;
  cluster_->members.push_back({this, sm_});
  forming = rank_ + 1 < blocks ? cluster_ : nullptr;
  cluster_arrivals_.assign(blocks, 0);
}

const std::shared_ptr<Cluster>& Block::cluster() {
  if (std::shared_ptr<Cluster> alone; !cluster_) join_cluster(alone);
  return cluster_;
}

void Block::arrive(const Warp& warp, const Arrival& arrival) {
  Barrier& barrier = barriers_[arrival.barrier];
  ++barrier.arrived_warps;
  barrier.arrived |= 1U << warp.index();
  barrier.expected_warps = divide_up(arrival.threads, kWarpSize);
  barrier.votes += arrival.votes;
  barrier.voters += arrival.voters;
  if (arrival.waits) {
    barrier.waiting |= 1U << warp.index();
    blocked_ |= 1U << warp.index();
  }
  release_if_complete(barrier);
}

void Block::retire(const Warp& warp, Completions& completions) {
  live_ &= ~(1U << warp.index());
  if (cluster_) {
    announce_arrivals(completions);
    if (live_ == 0) cluster_->members[rank_].block = nullptr;
  }
  if (live_ == 0 && observer_ != nullptr) observer_->on_block_end(*this);
  if (blocked_ == 0) return;
  for (Barrier& barrier : barriers_) release_if_complete(barrier);
}

void Block::suspend(Warp& warp, Cycles limit) {
  warp.wait_limit = limit;
  suspended_ |= 1U << warp.index();
  blocked_ |= 1U << warp.index();
}

void Block::wake(WarpMask warps) {
  suspended_ &= ~warps;
  blocked_ &= ~warps;
  released_ |= warps;
}

bool Block::time_out(WarpMask warps) {
  WarpMask limited = 0;
  for (const u32 index : SetBits(warps & suspended_)) {
    Warp& warp = warps_[index];
    if (warp.wait_limit == Cycles{}) continue;
    warp.has_timed_out = true;
    warp.slept = warp.slept + warp.wait_limit;
    limited |= 1U << index;
  }
  wake(limited);
  return limited != 0;
}

void Block::change_mbarrier(u32 offset, const Mbarrier::Change& change) {
  if (!reinterpret_cast<Mbarrier*>(shared_data_ + offset)->apply(change)) return;
  if (observer_ != nullptr) observer_->on_phase(*this, offset);
  wake_suspended();
}

void Block::arrive_in_cluster(Warp& warp, Completions& completions) {
  cluster();
  ++warp.cluster_arrivals;
  announce_arrivals(completions);
}

// A block has arrived as often as its slowest warp, and for good once all have exited.
void Block::announce_arrivals(Completions& completions) {
  u32 arrivals = ~0U;
  for (const u32 index : SetBits(live_))
    arrivals = std::min(arrivals, warps_[index].cluster_arrivals);
  if (arrivals == cluster_arrivals_[rank_]) return;
  note_cluster_arrivals(rank_, arrivals);
  for (u32 rank = 0; rank < cluster_arrivals_.size(); ++rank) {
    if (rank == rank_) continue;
    completions.send({.kind = Signal::Kind::kClusterBarrier,
                      .cluster = cluster_,
                      .rank = rank,
                      .sender = rank_,
                      .arrivals = arrivals});
  }
}

void Block::note_cluster_arrivals(u32 rank, u32 arrivals) {
  const u32 before = cluster_arrivals();
  cluster_arrivals_[rank] = std::max(cluster_arrivals_[rank], arrivals);
  if (cluster_arrivals() != before) wake_suspended();
}

u32 Block::cluster_arrivals() const { return cluster_ ? std::ranges::min(cluster_arrivals_) : 0; }

void Block::release_if_complete(Barrier& barrier) {
  const u32 expected = barrier.expected_warps != 0 ? barrier.expected_warps : std::popcount(live_);
  if (barrier.arrived_warps < expected) return;
  if (barrier.voters != 0) {
    for (const u32 index : SetBits(barrier.waiting)) {
      warps_[index].barrier_votes = barrier.votes;
      warps_[index].barrier_voters = barrier.voters;
    }
  }
  if (observer_ != nullptr) observer_->on_barrier(*this, barrier.arrived, barrier.waiting);
  blocked_ &= ~barrier.waiting;
  released_ |= barrier.waiting;
  barrier = {};
}

}  // namespace warpsim::exec
