// Accounts for every cycle of an SM's warps, as an issue or as a stall, and tells the profiles and
// the observers of each issue. These counters change so often that they are kept together here,
// and reach the site's only when the grid ends.
#pragma once

#include <array>
#include <vector>

#include "timing/site.h"
#include "timing/sm/warp_slot.h"

namespace warpsim::timing {

class IssueCounters {
 public:
  explicit IssueCounters(SmSite& site) : site_(site) {}

  void start_grid(GridSlot slot, const exec::Grid& grid);
  void add_to(Counts& counts, GridSlot slot) const;
  // Adds the warp's residency until `end`, and the instructions of the PTX that it has executed.
  static void add_warp(Counts& counts, const WarpSlot& warp, Cycle end);
  // Moves what it has counted of the grid to the site.
  void finish_grid(GridSlot slot);

  // The scheduler has chosen the warp. This charges the cycles since its last issue to their
  // causes.
  void count_stalls(const WarpSlot& warp, Cycles pipe_was_busy) {
    Tally& tally = tallies_[warp.grid];
    charge(tally.stalls, warp, pipe_was_busy);
    if (tally.profile != nullptr) charge(counts_of_op(warp).stalls, warp, pipe_was_busy);
  }

  // The warp issues its next machine instruction, having waited since `idle_since`.
  void count_issue(const WarpSlot& warp, Cycle idle_since) {
    Tally& tally = tallies_[warp.grid];
    const Step& step = *warp.step;
    ++tally.issued;
    tally.pipe_cycles[static_cast<std::size_t>(step.pipe)] += step.interval;
    if (step.is_last) {
      tally.lanes += (&step - warp.op->steps + 1) * std::popcount(warp.buffer.record->lanes);
      tally.register_reads += step.reads;
      tally.register_writes += step.writes;
    }
    if (tally.is_watched) tell(warp, idle_since);
  }

  void count_extra_issue(GridSlot slot) { ++tallies_[slot].issued; }
  void count_pipe(GridSlot slot, Pipe pipe, Cycles busy) {
    tallies_[slot].pipe_cycles[static_cast<std::size_t>(pipe)] += busy.count;
  }
  // The warp leaves the SM at `end`.
  void count_exit(const WarpSlot& warp, Cycle end);

  [[nodiscard]] u64 issued(GridSlot slot) const {
    return slot < tallies_.size() ? tallies_[slot].issued : 0;
  }
  // Of all grids that the SM has ever run.
  [[nodiscard]] u64 issued() const;

  void host_prefetch_tallies() const { host_prefetch(tallies_.data(), 1); }

  const exec::Context* thread = nullptr;  // the host thread that runs the SM

 private:
  struct Tally {
    u64 issued = 0;
    u64 lanes = 0;
    u64 register_reads = 0;
    u64 register_writes = 0;
    exec::Profile* profile = nullptr;
    bool is_watched = false;  // by a profile, an observer or a listener
    std::array<s64, kStallCount> stalls{};
    std::array<u64, kPipeCount> pipe_cycles{};

    observe::Observer* observer = nullptr;  // if it watches issues
    const exec::Context* thread = nullptr;  // whose part of the profile `ops` is
    exec::OpCounts* ops = nullptr;
  };

  template <class Stalls>
  void charge(Stalls& stalls, const WarpSlot& warp, Cycles pipe_was_busy) const {
    const auto add = [&stalls](Stall stall, Cycles cycles) {
      stalls[static_cast<std::size_t>(stall)] += cycles.count;
    };
    add(warp.ready.reason(), warp.ready.until() - warp.idle_since);
    add(warp.step->pipe == Pipe::kMemory ? Stall::kMemoryQueue : Stall::kPipeBusy, pipe_was_busy);
    add(Stall::kNotSelected, site_.now - warp.ready.until() - pipe_was_busy);
  }

  exec::OpCounts& counts_of_op(const WarpSlot& warp);
  void tell(const WarpSlot& warp, Cycle idle_since);

  SmSite& site_;
  std::vector<Tally> tallies_;  // by GridSlot
  u64 issued_before_ = 0;       // by grids that have ended
};

}  // namespace warpsim::timing
