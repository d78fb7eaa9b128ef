// What a grid's profile and the observers learn of an SM's issues.
#include "timing/sm.h"

namespace warpsim::timing {

static_assert(kStallCount <= exec::OpCounts::kMostStalls);

void Sm::watch(const exec::Grid& grid, Tally& tally) {
  tally.profile = grid.profile.get();
  tally.observer =
      grid.observer != nullptr && grid.observer->watches_issues ? grid.observer : nullptr;
  tally.is_watched = tally.profile != nullptr || tally.observer != nullptr;
}

// Null without a profile.
exec::OpCounts* Sm::counts_of_op(const WarpState& warp) {
  Tally& tally = tallies_[warp.grid];
  if (tally.profile == nullptr) return nullptr;
  if (std::exchange(tally.thread, context_) != context_)
    tally.ops = tally.profile->part_of(context_);
  return tally.ops + (warp.op - warp.ops);
}

// As issue() charges them to the grid.
void Sm::note_stalls(const WarpState& warp, Cycles pipe_was_busy) {
  exec::OpCounts* counts = counts_of_op(warp);
  if (counts == nullptr) return;
  const auto charge = [counts](Stall stall, Cycles cycles) {
    counts->stalls[static_cast<std::size_t>(stall)] += cycles.count;
  };
  charge(warp.ready.reason(), warp.ready.until() - warp.idle_since);
  charge(warp.step->pipe == Pipe::kMemory ? Stall::kMemoryQueue : Stall::kPipeBusy, pipe_was_busy);
  charge(Stall::kNotSelected, now_ - warp.ready.until() - pipe_was_busy);
}

void Sm::note_issue(const WarpState& warp, Cycle idle_since) {
  if (observe::Observer* observer = tallies_[warp.grid].observer) {
    const bool was_ready = warp.ready.until() <= idle_since;
    observer->on_issue({now_, warp.sub_core, warp.block->block, *warp.warp,
                        static_cast<u32>(warp.op - warp.ops), now_ - idle_since,
                        counter_of(was_ready ? Stall::kNotSelected : warp.ready.reason()).name});
  }
  exec::OpCounts* counts = counts_of_op(warp);
  if (counts == nullptr) return;
  ++counts->issued;
  if (!warp.step->is_last || warp.record->lanes == 0) return;
  const exec::Record& record = *warp.record;
  ++counts->executions;
  counts->lanes += std::popcount(record.lanes);
  if (record.lines == 0) counts->passes += record.passes;
  u32 bytes = 0;
  for (const exec::LineAccess& line : std::span(warp.line, record.lines)) {
    counts->sectors += std::popcount(line.sectors);
    bytes += line.bytes;
  }
  counts->bytes += round_up(bytes, exec::kSectorBytes);
}

void Sm::list_blocks(std::vector<exec::Block*>& all) {
  for (const std::unique_ptr<ResidentBlock>& block : blocks_) {
    if (block->warps_left != 0) all.push_back(&block->block);
  }
}

}  // namespace warpsim::timing
