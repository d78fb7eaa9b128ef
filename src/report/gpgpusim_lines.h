// GPGPU-Sim's statistics lines, for the scripts that read them from standard output.
#pragma once

#include <chrono>

#include "report/totals.h"

namespace warpsim::report {

class GpgpusimLines {
 public:
  // Prints the line that names the build, and has the exit line printed when the process ends.
  GpgpusimLines();

  // `total` includes the grid.
  void print_timed(const exec::Grid& grid, const Place& place, const Sums& total);
  void print_functional(const Sums& total) const;
  // For a process that is about to end without its exit handlers.
  static void print_limit_reached();

 private:
  [[nodiscard]] u64 wall_seconds() const;

  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  bool has_seen_local_memory_ = false;
};

}  // namespace warpsim::report
