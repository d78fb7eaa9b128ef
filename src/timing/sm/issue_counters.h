// Accounts for every cycle of an SM's warps, as an issue or as a stall, and tells the profiles and
// the observers of each issue. These counters change so often that they are kept together here,
// and reach the site's only when the grid ends.
#pragma once

#include <array>
#include <vector>

#include "timing/site.h"
#include "timing/sm/warp_slot.h"

namespace warpsim::timing {

// Of one grid on one SM.
struct alignas(64) IssueTally : InHugePages {
  u64 lanes = 0;
  u64 issued = 0;
  u64 register_reads = 0;
  s64 ready_cycles = 0;  // in which warps were ready, but did not issue
  u64 register_writes = 0;
  bool is_watched = false;                   // by a profile, an observer or a listener
  std::array<s64, kStallCount> stalls{};     // until warps were ready, and after their end
  std::array<s64, kPipeCount> pipe_waits{};  // of `ready_cycles`, those in which the pipe was busy
  std::array<u64, kPipeCount> pipe_cycles{};
  u64 tensor_work = 0;

  exec::Profile* profile = nullptr;
  observe::Observer* observer = nullptr;  // if it watches issues
  const exec::Context* thread = nullptr;  // whose part of the profile `ops` is
  exec::OpCounts* ops = nullptr;
};

class IssueCounters {
 public:
  explicit IssueCounters(SmSite& site) : site_(site) {}

  // Returns the tally for the grid's warps.
  IssueTally& start_grid(GridSlot slot, const exec::Grid& grid);
  void add_to(Counts& counts, GridSlot slot) const;
  // Adds the warp's residency until `end`, and the instructions of the PTX that it has executed.
  static void add_warp(Counts& counts, const WarpSlot& warp, Cycle end);
  // Moves what it has counted of the grid to the site.
  void finish_grid(GridSlot slot);

  // The scheduler has chosen the warp. This charges the cycles since its last issue to their
  // causes, and returns the first of them.
  Cycle count_stalls(WarpSlot& warp, const Step& step, Cycle now, Cycles pipe_was_busy) {
    IssueTally& tally = *warp.tally;
    const Wait ready = warp.ready;
    tally.stalls[static_cast<std::size_t>(ready.reason())] +=
        (ready.until() - warp.idle_since).count;
    tally.ready_cycles += (now - ready.until()).count;
    tally.pipe_waits[static_cast<std::size_t>(step.pipe)] += pipe_was_busy.count;
    if (tally.is_watched) [[unlikely]]
      tell_stalls(warp, pipe_was_busy);
    return std::exchange(warp.idle_since, now);
  }

  // The warp issues its next machine instruction, having waited since `idle_since`.
  void count_issue(const WarpSlot& warp, const Step& step, Cycle idle_since) {
    IssueTally& tally = *warp.tally;
    ++tally.issued;
    tally.pipe_cycles[static_cast<std::size_t>(step.pipe)] += step.interval;
    if (tally.is_watched) [[unlikely]]
      tell(warp, idle_since);
  }
  // That instruction is the last of its micro-op.
  static void count_completion(const WarpSlot& warp, const Step& step) {
    IssueTally& tally = *warp.tally;
    tally.lanes += u64{step.siblings} * std::popcount(warp.buffer.record->lanes);
    tally.register_reads += step.reads;
    tally.register_writes += step.writes;
  }

  static void count_extra_issue(const WarpSlot& warp) { ++warp.tally->issued; }
  static void count_pipe(const WarpSlot& warp, Pipe pipe, Cycles busy) {
    warp.tally->pipe_cycles[static_cast<std::size_t>(pipe)] += busy.count;
  }
  // The warp leaves the SM at `end`.
  void count_exit(const WarpSlot& warp, Cycle end);

  [[nodiscard]] u64 issued(GridSlot slot) const {
    return slot < tallies_.size() ? tallies_[slot]->issued : 0;
  }
  // Of all grids that the SM has ever run.
  [[nodiscard]] u64 issued() const;

  void host_prefetch_tallies() const {
    if (!tallies_.empty()) host_prefetch(tallies_[0].get(), 1);
  }

  const exec::Context* thread = nullptr;  // the host thread that runs the SM

 private:
  exec::OpCounts& counts_of_op(const WarpSlot& warp) const;
  void tell_stalls(const WarpSlot& warp, Cycles pipe_was_busy);
  void tell(const WarpSlot& warp, Cycle idle_since);

  SmSite& site_;
  std::vector<std::unique_ptr<IssueTally>> tallies_;  // by GridSlot
  u64 issued_before_ = 0;                             // by grids that have ended
};

}  // namespace warpsim::timing
