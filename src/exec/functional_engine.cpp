#include "exec/functional_engine.h"

#include <algorithm>

#include "config/gpu.h"

namespace warpsim::exec {
namespace {

// The clock's estimate: a warp issues at most every fourth cycle, and a sub-core once a cycle.
constexpr s64 kCyclesPerInstruction = 4;

constexpr u64 kInstructionsPerCall = 4'000'000;

Cycles age_of(const Warp& warp) {
  return Cycles{static_cast<s64>(warp.ptx_instructions()) * kCyclesPerInstruction} + warp.slept;
}

}  // namespace

FunctionalEngine::FunctionalEngine(const config::Config& config, const PageTable& pages)
    : sms_(config[gpu::kSms]),
      issue_width_(sms_ * config[gpu::kSubCores]),
      launch_cycles_(config[kLaunchCycles]),
      frequency_(config) {
  context_.pages = &pages;
  context_.clock = this;
}

void FunctionalEngine::submit(Grid& grid) { residents_.push_back({&grid}); }

Cycle FunctionalEngine::now(const Warp& warp) const {
  return context_.grid->start + launch_cycles_ + age_of(warp);
}

Cycle FunctionalEngine::estimate(const Resident& resident) const {
  const Cycles issuing{static_cast<s64>(resident.instructions / issue_width_)};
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
    const u64 before = resident.instructions;
    bool finished_a_block = false;
    try {
      finished_a_block = run_next_block(resident);
    } catch (const Error& error) {
      grid.fault = error;
      std::vector<Grid*> all;
      for (const Resident& each : std::exchange(residents_, {})) {
        each.grid->end = estimate(each);
        all.push_back(each.grid);
      }
      return all;
    }
    done += resident.instructions - before;
    if (!grid.has_blocks_to_finish()) {
      grid.end = estimate(resident);
      grid.counts[kPtxInstructions] = resident.instructions;
      residents_.erase(due);
      return {&grid};
    }
    if (!finished_a_block) std::rotate(due, due + 1, residents_.end());
  }
  return {};
}

bool FunctionalEngine::run_next_block(Resident& resident) {
  Grid& grid = *resident.grid;
  std::unique_ptr<Block> block;
  // Older blocks have their turn whenever the device is full, and between new ones.
  const bool has_room = resident.blocks.size() < u64{sms_} * grid.occupancy.blocks_per_sm;
  resident.resumes_next = !resident.resumes_next && !resident.blocks.empty();
  if (has_room && grid.has_blocks_to_start() && !resident.resumes_next) {
    block = spare_block_ ? std::move(spare_block_) : std::make_unique<Block>();
    block->start(grid, grid.blocks_started % sms_);
  } else {
    block = std::move(resident.blocks.front());
    resident.blocks.pop_front();
  }
  if (!run_block(resident, *block)) {
    resident.blocks.push_back(std::move(block));
    return false;
  }
  ++grid.blocks_finished;
  spare_block_ = std::move(block);
  return true;
}

bool FunctionalEngine::run_block(Resident& resident, Block& block) {
  bool gives_way = false;
  while (block.live() != 0 && !gives_way) {
    bool advanced = false;
    for (const u32 index : SetBits(block.live() & ~block.blocked())) {
      Warp& warp = block.warp(index);
      const u64 before = warp.ptx_instructions();
      const Stop stop = warp.run(context_);
      resident.instructions += warp.ptx_instructions() - before;
      resident.longest_warp = std::max(resident.longest_warp, age_of(warp));
      advanced |= block.take_released() != 0 || stop != Stop::kBlocked;
      gives_way |= stop == Stop::kPaused;
    }
    if (!advanced) throw block.deadlock();
  }
  return block.live() == 0;
}

}  // namespace warpsim::exec
