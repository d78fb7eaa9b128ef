// What the cycle model found for a launch that had the GPU to itself.
#pragma once

#include "exec/grid.h"

namespace warpsim::sampling {

// Its cycles count from the moment when the first block was on its way.
struct Measurement {
  static Measurement of(const exec::Grid& timed);

  // For a launch that goes on for so much longer, before its last blocks end.
  void lengthen(Cycles more);
  // For one that does so many times the work.
  void scale_counts(double factor);
  // Gives a grid that has its results, and its start, what the cycle model would have counted.
  void lend_counts(exec::Grid& grid) const;

  u64 launch = 0;
  Cycles length;
  Cycles uncertainty;
  exec::Milestones milestones;
  Counts counts;
  exec::PartCounts parts;
  exec::ToggleCounts toggles;
  std::shared_ptr<const exec::Profile> profile;  // or null
  bool is_estimate = false;
};

// What a dependent launch needs to know of the grid before it, once that has ended.
struct Prerequisite {
  static Prerequisite of(const exec::Grid& ended, const exec::Grid& dependent,
                         const config::Config& config, Cycles wait_latency);

  Cycle last_allowing;
  Cycle room;       // from then on the dependent's blocks fit on the SMs
  Cycle wait_ends;  // its `griddepcontrol.wait` returns
  bool has_allowed_early = false;
};

// Sets the grid's end and its milestones, from its start and its overhead.
void place_in_time(exec::Grid& grid, const Measurement& measurement,
                   const std::optional<Prerequisite>& prerequisite);

}  // namespace warpsim::sampling
