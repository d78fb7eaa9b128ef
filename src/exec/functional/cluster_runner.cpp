#include "exec/functional/cluster_runner.h"

#include <algorithm>

#include "config/gpu.h"
#include "exec/survey.h"

namespace warpsim::exec {
namespace {

// The clock's estimate: a warp issues at most every fourth cycle.
constexpr s64 kCyclesPerInstruction = 4;
// Clusters may start on one host thread and end on another, where they would pile up.
constexpr std::size_t kMostSpares = 2048;

Cycles age_of(const Warp& warp) {
  return Cycles{static_cast<s64>(warp.executed().by_warps) * kCyclesPerInstruction} + warp.slept;
}

}  // namespace

ClusterRunner::ClusterRunner(const config::Config& config, const PageTable& pages,
                             CausalClock& causal_clock)
    : sms_(config[gpu::kSms]), frequency_(config), causal_clock_(causal_clock) {
  context_.pages = &pages;
  context_.clock = this;
  context_.completions = this;
}

Cycle ClusterRunner::now(const Warp& warp) const {
  return context_.grid->start + context_.grid->overhead + age_of(warp);
}

void ClusterRunner::start(const Warp& /*warp*/, Transfer transfer) {
  for (const Signal& signal : transfer.signals) send(signal);
}

ResidentCluster ClusterRunner::start(Grid& grid, u64 first, u32 place, Cycles age) {
  ResidentCluster cluster{.place = place};
  if (!spare_blocks_.empty()) {
    cluster.blocks = std::move(spare_blocks_.back());
    spare_blocks_.pop_back();
  }
  const u32 size = grid.launch.cluster.volume();
  const u32 warps = grid.occupancy.per_block.warps;
  cluster.blocks.resize(size);
  std::shared_ptr<Cluster> forming;
  for (u32 rank = 0; rank < size; ++rank) {
    const u32 slot = place * size + rank;
    Block& block = cluster.blocks[rank];
    block.start(grid, slot % sms_, first + rank, forming);
    for (u32 index = 0; index < warps; ++index) {
      block.warp(index).slot = slot / sms_ * warps + index;
      block.warp(index).slept = age;
    }
  }
  return cluster;
}

ClusterRunner::Outcome ClusterRunner::run(ResidentCluster& cluster) {
  ++tally_.turns;
  context_.causal_clock = cluster.blocks[0].grid().kernel().reads_clock ? &causal_clock_ : nullptr;
  context_.horizon = std::exchange(cluster.horizon, kNoHorizon);
  const u64 before = tally_.executed.by_warps;
  const Outcome outcome = take_turn(cluster);
  if (Survey* survey = cluster.blocks[0].grid().survey) {
    context_.work.instructions = tally_.executed.by_warps - before;
    context_.work.longest_warp = cluster.age.count;
    survey->add(cluster.blocks[0].seat().wave, std::exchange(context_.work, {}));
  }
  tally_.longest_warp = std::max(tally_.longest_warp, cluster.age);
  if (outcome != Outcome::kFinished) return outcome;
  tally_.blocks_finished += cluster.blocks.size();
  if (spare_blocks_.size() < kMostSpares) spare_blocks_.push_back(std::move(cluster.blocks));
  return outcome;
}

[[gnu::always_inline]] inline Stop ClusterRunner::run_warp(ResidentCluster& cluster, Warp& warp) {
  const Executed before = warp.executed();
  const Stop stop = warp.run(context_);
  tally_.executed.by_warps += warp.executed().by_warps - before.by_warps;
  tally_.executed.by_threads += warp.executed().by_threads - before.by_threads;
  cluster.age = std::max(cluster.age, age_of(warp));
  return stop;
}

// Returns whether a barrier has let any warps go. They leave it at the time of the last.
[[gnu::always_inline]] inline bool ClusterRunner::take_released(Block& block) const {
  const WarpMask released = block.take_released();
  if (released != 0 && context_.causal_clock != nullptr) {
    Cycles latest = age_of(*context_.warp);
    for (const u32 index : SetBits(released)) latest = std::max(latest, age_of(block.warp(index)));
    for (const u32 index : SetBits(released)) {
      Warp& warp = block.warp(index);
      warp.slept = warp.slept + (latest - age_of(warp));
    }
  }
  return released != 0;
}

ClusterRunner::Sweep ClusterRunner::sweep(ResidentCluster& cluster) {
  Sweep result;
  for (Block& block : cluster.blocks) {
    const WarpMask ready = block.live() & ~block.blocked() & ~block.held;
    const WarpMask following = ready & ~std::exchange(block.leading, 0);
    for (const u32 index : SetBits(following != 0 ? following : ready)) {
      Warp& warp = block.warp(index);
      const Stop stop = run_warp(cluster, warp);
      if (stop == Stop::kHeld) {
        block.held |= 1U << index;
        context_.horizon = std::min(context_.horizon, horizon_after(warp.executed().by_warps));
      }
      result.has_advanced |= stop != Stop::kBlocked && stop != Stop::kHeld;
      result.gives_way |= stop == Stop::kPaused;
      bool has_released = false;
      for (Block& each : cluster.blocks) has_released |= take_released(each);
      result.has_advanced |= has_released;
      if (has_released && stop == Stop::kAhead) block.leading |= 1U << index;
    }
  }
  return result;
}

ClusterRunner::Outcome ClusterRunner::take_turn(ResidentCluster& cluster) {
  for (;;) {
    auto [has_advanced, gives_way] = sweep(cluster);
    const auto unfinished = std::ranges::find_if(cluster.blocks, &Block::live);
    if (unfinished == cluster.blocks.end()) return Outcome::kFinished;
    if (has_advanced && !gives_way) continue;

    bool was_held = false;
    for (Block& block : cluster.blocks) was_held |= std::exchange(block.held, 0) != 0;
    if (was_held) {
      const Horizon horizon = std::exchange(context_.horizon, kNoHorizon);
      if (std::exchange(cluster.may_gather, false)) {
        cluster.horizon = horizon;
        return Outcome::kHeld;
      }
      if (!gives_way) continue;
    }
    for (Block& block : cluster.blocks) {
      gives_way |= block.time_out(block.live());
      block.take_released();
    }
    if (!gives_way) throw unfinished->deadlock();
    cluster.may_gather = false;
    return Outcome::kPaused;
  }
}

}  // namespace warpsim::exec
