#include "exec/cluster_runner.h"

#include <algorithm>

#include "config/gpu.h"

namespace warpsim::exec {
namespace {

// The clock's estimate: a warp issues at most every fourth cycle.
constexpr s64 kCyclesPerInstruction = 4;

Cycles age_of(const Warp& warp) {
  return Cycles{static_cast<s64>(warp.executed().by_warps) * kCyclesPerInstruction} + warp.slept;
}

}  // namespace

ClusterRunner::ClusterRunner(const config::Config& config, const PageTable& pages)
    : sms_(config[gpu::kSms]), launch_cycles_(config[kLaunchCycles]), frequency_(config) {
  context_.pages = &pages;
  context_.clock = this;
  context_.completions = this;
}

Cycle ClusterRunner::now(const Warp& warp) const {
  return context_.grid->start + launch_cycles_ + age_of(warp);
}

void ClusterRunner::start(const Warp& /*warp*/, Transfer transfer) {
  for (const Signal& signal : transfer.signals) send(signal);
}

Blocks ClusterRunner::start(Grid& grid, u64 first) {
  Blocks blocks = std::exchange(spare_blocks_, {});
  blocks.resize(grid.launch.cluster.volume());
  std::shared_ptr<Cluster> forming;
  for (u64 index = first; Block & block : blocks) {
    block.start(grid, index % sms_, index, forming);
    ++index;
  }
  return blocks;
}

bool ClusterRunner::run(Blocks& blocks) {
  ++tally_.turns;
  if (!take_turn(blocks)) return false;
  tally_.blocks_finished += blocks.size();
  spare_blocks_ = std::exchange(blocks, {});
  return true;
}

Stop ClusterRunner::run_warp(Warp& warp) {
  const Executed before = warp.executed();
  const Stop stop = warp.run(context_);
  tally_.executed.by_warps += warp.executed().by_warps - before.by_warps;
  tally_.executed.by_threads += warp.executed().by_threads - before.by_threads;
  tally_.longest_warp = std::max(tally_.longest_warp, age_of(warp));
  return stop;
}

bool ClusterRunner::take_turn(Blocks& blocks) {
  for (;;) {
    bool advanced = false;
    bool gives_way = false;
    for (Block& block : blocks) {
      for (const u32 index : SetBits(block.live() & ~block.blocked())) {
        advanced |= block.take_released() != 0;
        const Stop stop = run_warp(block.warp(index));
        advanced |= stop != Stop::kBlocked;
        gives_way |= stop == Stop::kPaused;
      }
    }
    for (Block& block : blocks) advanced |= block.take_released() != 0;
    const auto unfinished = std::ranges::find_if(blocks, &Block::live);
    if (unfinished == blocks.end()) return true;
    if (advanced && !gives_way) continue;
    for (Block& block : blocks) {
      gives_way |= block.time_out(block.live());
      block.take_released();
    }
    if (!gives_way) throw unfinished->deadlock();
    return false;
  }
}

}  // namespace warpsim::exec
