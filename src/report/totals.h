// What a process has run so far, over all its devices.
#pragma once

#include <map>
#include <vector>

#include "report/statistics.h"

namespace warpsim::report {

struct Sums {
  u64 cycles = 0;  // in which a device had a kernel; those that overlap count once
  double seconds = 0;
  double warp_slot_cycles = 0;
  u64 blocks_started = 0;
  u64 blocks_finished = 0;
  Counts counts;

  static Sums of(const exec::Grid& grid, const config::Config& config);
  // They are as long as the grid's.
  void add_cycles(u64 more, const exec::Grid& grid, const config::Config& config);
};

class Totals {
 public:
  // A device's grids must come in the order in which they end.
  void add(const exec::Grid& grid, const Place& place);

  [[nodiscard]] const Sums& sums() const { return sums_; }
  // The cycles of this span that are not counted yet. No counted grid may end after it.
  [[nodiscard]] u64 new_cycles(u32 device, Cycle start, Cycle end) const;

 private:
  struct Span {
    Cycle start;
    Cycle end;
  };

  Sums sums_;
  std::map<u32, std::vector<Span>> busy_;  // by device; in order, and apart
};

}  // namespace warpsim::report
