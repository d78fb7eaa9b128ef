#include "timing/sm/issue_counters.h"

#include "timing/sm/register_file.h"

namespace warpsim::timing {
namespace {

static_assert(kStallCount <= exec::OpCounts::kMostStalls);

const Counter kIssued{"issued_warp_instructions", "warp instructions",
                      "Machine instructions that the model issued", "smsp__inst_executed.sum"};
const Counter kActiveLanes{"issued_thread_instructions", "thread instructions",
                           "Issued instructions, times the lanes that took part",
                           "smsp__thread_inst_executed_pred_on.sum"};
const Counter kWarpCycles{"warp_cycles", "warp cycles",
                          "Cycles of residency, over all warps: their issues and their stalls",
                          "smsp__warps_active.sum"};

const Counter kTensorWork{"tensor.work", "units",
                          "Of 1,024 multiply-adds of halves, or of what takes as long in another "
                          "type; in double precision, of 64"};

}  // namespace

void IssueCounters::add_warp(Counts& counts, const WarpSlot& warp, Cycle end) {
  counts[kWarpCycles] += (end - warp.launched).count;
  counts[exec::kPtxInstructions] += warp.warp->executed().by_warps;
  counts[exec::kPtxThreadInstructions] += warp.warp->executed().by_threads;
}

IssueTally& IssueCounters::start_grid(GridSlot slot, const exec::Grid& grid) {
  while (tallies_.size() <= slot) tallies_.push_back(std::make_unique<IssueTally>());
  IssueTally& tally = *tallies_[slot];
  tally.profile = grid.profile.get();
  tally.observer =
      grid.observer != nullptr && grid.observer->watches_issues ? grid.observer : nullptr;
  tally.is_watched =
      tally.profile != nullptr || tally.observer != nullptr || site_.issued.is_heard();
  return tally;
}

void IssueCounters::finish_grid(GridSlot slot) {
  if (issued(slot) == 0) return;
  add_to(site_.counts(slot), slot);
  issued_before_ += std::exchange(*tallies_[slot], {}).issued;
}

void IssueCounters::add_to(Counts& counts, GridSlot slot) const {
  if (issued(slot) == 0) return;
  const IssueTally& tally = *tallies_[slot];
  counts[kIssued] += tally.issued;
  counts[kActiveLanes] += tally.lanes;
  counts[kRegisterReads] += tally.register_reads;
  counts[kRegisterWrites] += tally.register_writes;
  counts[kTensorWork] += tally.tensor_work;
  for (std::size_t i = 0; i < kStallCount; ++i)
    counts[counter_of(static_cast<Stall>(i))] += tally.stalls[i];
  u64& not_selected = counts[counter_of(Stall::kNotSelected)] += tally.ready_cycles;
  for (std::size_t i = 0; i < kPipeCount; ++i) {
    counts[counter_of(static_cast<Pipe>(i))] += tally.pipe_cycles[i];
    counts[counter_of(stall_at(static_cast<Pipe>(i)))] += tally.pipe_waits[i];
    not_selected -= tally.pipe_waits[i];
  }
}

u64 IssueCounters::issued() const {
  u64 total = issued_before_;
  for (const auto& tally : tallies_) total += tally->issued;
  return total;
}

void IssueCounters::count_exit(const WarpSlot& warp, Cycle end) {
  constexpr auto kDrain = static_cast<std::size_t>(Stall::kDrain);
  IssueTally& tally = *warp.tally;
  tally.stalls[kDrain] += (end - warp.idle_since).count;
  if (tally.profile != nullptr) counts_of_op(warp).stalls[kDrain] += (end - warp.idle_since).count;
  add_warp(site_.counts(warp.grid), warp, end);
}

exec::OpCounts& IssueCounters::counts_of_op(const WarpSlot& warp) const {
  IssueTally& tally = *warp.tally;
  if (std::exchange(tally.thread, thread) != thread) tally.ops = tally.profile->part_of(thread);
  return tally.ops[warp.pc()];
}

void IssueCounters::tell_stalls(const WarpSlot& warp, Cycles pipe_was_busy) {
  if (warp.tally->profile == nullptr) return;
  const auto add = [&stalls = counts_of_op(warp).stalls](Stall stall, Cycles cycles) {
    stalls[static_cast<std::size_t>(stall)] += cycles.count;
  };
  add(warp.ready.reason(), warp.ready.until() - warp.idle_since);
  add(stall_at(warp.step->pipe), pipe_was_busy);
  add(Stall::kNotSelected, site_.now - warp.ready.until() - pipe_was_busy);
}

void IssueCounters::tell(const WarpSlot& warp, Cycle idle_since) {
  const IssueTally& tally = *warp.tally;
  const Cycle now = site_.now;
  const Stall reason = warp.ready.until() <= idle_since ? Stall::kNotSelected : warp.ready.reason();
  if (site_.issued.is_heard()) site_.issued.tell({now, info_of(warp), now - idle_since, reason});
  if (tally.observer != nullptr) {
    tally.observer->on_issue({now, warp.sub_core, warp.block->block, *warp.warp, warp.pc(),
                              now - idle_since, counter_of(reason).name});
  }
  if (tally.profile == nullptr) return;
  exec::OpCounts& counts = counts_of_op(warp);
  ++counts.issued;
  if (!warp.step->is_last() || warp.buffer.record->lanes == 0) return;
  const exec::Record& record = *warp.buffer.record;
  ++counts.executions;
  counts.lanes += std::popcount(record.lanes);
  if (record.lines == 0) counts.passes += record.passes;
  u32 bytes = 0;
  for (const exec::LineAccess& line : std::span(warp.buffer.line, record.lines)) {
    counts.sectors += std::popcount(line.sectors);
    bytes += line.bytes;
  }
  counts.bytes += round_up(bytes, exec::kSectorBytes);
}

}  // namespace warpsim::timing
