// Finds the point at which the waves of a long kernel have become steady, from how far the kernel
// has come at each moment.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "exec/work.h"

namespace warpsim::sampling {

// An amount that rises with time.
class Progress {
 public:
  void add(Cycle at, double amount);
  [[nodiscard]] double amount() const { return points_.empty() ? 0 : points_.back().second; }
  // When it reached that, which it must have.
  [[nodiscard]] double time_of(double amount) const;

 private:
  std::vector<std::pair<Cycle, double>> points_;
};

// Waves that follow each other at an even pace.
struct Pace {
  // From the middle of wave `first` over twice `half` waves. `finished` counts `per_wave` for each.
  static Pace of(const Progress& finished, double per_wave, u32 first, u32 half);

  u32 first = 0;
  u32 waves = 0;
  double cycles = 0;  // of one
  double doubt = 0;   // by how much that differs between the two halves
};

// The pace at which the rest of the waves will go, if that is known by now. `finished` counts
// waves, `works` has each full one, and those before `first` do not count.
std::optional<Pace> steady_pace(const Progress& finished, std::span<const exec::Work> works,
                                u32 first, double tolerance);

// The sum divided by their number, but for the longest warp.
exec::Work mean_of(std::span<const exec::Work> works);

}  // namespace warpsim::sampling
