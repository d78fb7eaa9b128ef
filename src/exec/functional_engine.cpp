#include "exec/functional_engine.h"

#include <algorithm>

#include "config/gpu.h"

namespace warpsim::exec {
namespace {

// The clock's estimate: a warp issues at most every fourth cycle, and a sub-core once a cycle.
constexpr s64 kCyclesPerInstruction = 4;

constexpr u64 kInstructionsPerCall = 4'000'000;

Cycles age_of(const Warp& warp) {
  return Cycles{static_cast<s64>(warp.executed().by_warps) * kCyclesPerInstruction} + warp.slept;
}

}  // namespace

FunctionalEngine::FunctionalEngine(const config::Config& config, const PageTable& pages)
    : sms_(config[gpu::kSms]),
      issue_width_(sms_ * config[gpu::kSubCores]),
      launch_cycles_(config[kLaunchCycles]),
      frequency_(config) {
  context_.pages = &pages;
  context_.clock = this;
  context_.completions = this;
}

void FunctionalEngine::submit(Grid& grid) { residents_.push_back({&grid}); }

Cycle FunctionalEngine::now(const Warp& warp) const {
  return context_.grid->start + launch_cycles_ + age_of(warp);
}

Cycle FunctionalEngine::estimate(const Resident& resident) const {
  const Cycles issuing{static_cast<s64>(resident.grid->counts[kPtxInstructions] / issue_width_)};
  return resident.grid->start + launch_cycles_ + std::max(issuing, resident.longest_warp);
}

std::vector<Grid*> FunctionalEngine::run(Cycle until) {
  for (u64 done = 0; done < kInstructionsPerCall;) {
    const auto is_due = [&](const Resident& resident) { return estimate(resident) < until; };
    const auto due = std::ranges::find_if(residents_, is_due);
    if (due == residents_.end()) {
      now_ = std::max(now_, until);
      break;
    }
    Resident& resident = *due;
    Grid& grid = *resident.grid;
    const u64 before = grid.counts[kPtxInstructions];
    bool finished_a_cluster = false;
    try {
      finished_a_cluster = run_next_cluster(resident);
    } catch (const Error& error) {
      grid.fault = error;
      std::vector<Grid*> all;
      for (const Resident& each : std::exchange(residents_, {})) {
        each.grid->end = estimate(each);
        all.push_back(each.grid);
      }
      return all;
    }
    // A cluster that only waits is work too.
    done += grid.counts[kPtxInstructions] - before + 1;
    if (!grid.has_blocks_to_finish()) {
      grid.end = estimate(resident);
      residents_.erase(due);
      return {&grid};
    }
    if (!finished_a_cluster) residents_.splice(residents_.end(), residents_, due);
  }
  return {};
}

std::vector<Block*> FunctionalEngine::blocks() {
  std::vector<Block*> all;
  for (Resident& resident : residents_) {
    for (Blocks& cluster : resident.clusters) {
      for (Block& block : cluster) all.push_back(&block);
    }
  }
  return all;
}

void FunctionalEngine::start(const Warp& /*warp*/, Transfer transfer) {
  for (const Signal& signal : transfer.signals) send(signal);
}

bool FunctionalEngine::run_next_cluster(Resident& resident) {
  Grid& grid = *resident.grid;
  const u64 size = grid.launch.cluster.volume();
  Blocks blocks;
  // Older clusters have their turn whenever the device is full, and between new ones.
  const bool has_room = resident.clusters.size() * size < u64{sms_} * grid.occupancy.blocks_per_sm;
  resident.resumes_next = !resident.resumes_next && !resident.clusters.empty();
  if (has_room && grid.has_blocks_to_start() && !resident.resumes_next) {
    blocks = std::move(spare_blocks_);
    blocks.resize(size);
    for (Block& block : blocks) block.start(grid, grid.blocks_started % sms_);
  } else {
    blocks = std::move(resident.clusters.front());
    resident.clusters.pop_front();
  }
  if (!run_cluster(resident, blocks)) {
    resident.clusters.push_back(std::move(blocks));
    return false;
  }
  grid.blocks_finished += size;
  spare_blocks_ = std::move(blocks);
  return true;
}

Stop FunctionalEngine::run_warp(Resident& resident, Warp& warp) {
  const Executed before = warp.executed();
  const Stop stop = warp.run(context_);
  Counts& counts = resident.grid->counts;
  counts[kPtxInstructions] += warp.executed().by_warps - before.by_warps;
  counts[kPtxThreadInstructions] += warp.executed().by_threads - before.by_threads;
  resident.longest_warp = std::max(resident.longest_warp, age_of(warp));
  return stop;
}

bool FunctionalEngine::run_cluster(Resident& resident, Blocks& blocks) {
  for (;;) {
    bool advanced = false;
    bool gives_way = false;
    for (Block& block : blocks) {
      for (const u32 index : SetBits(block.live() & ~block.blocked())) {
        advanced |= block.take_released() != 0;
        const Stop stop = run_warp(resident, block.warp(index));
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
