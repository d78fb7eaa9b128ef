// Decides which launches are timed. The rest run functionally.
#pragma once

#include "config/settings.h"
#include "exec/grid.h"

namespace warpsim::device {

class LaunchPolicy {
 public:
  explicit LaunchPolicy(const config::Settings& settings)
      : is_functional_(settings.functional), filter_(settings.timed_launches) {}

  // `is_profiled` says whether the program had started its profiler when it asked for the launch.
  bool should_time(const exec::Grid& grid, bool is_profiled);
  // At the end of a run, since an option that chose nothing is probably a mistake.
  void warn_if_none_was_chosen() const;

  // Whether the program is between its calls that start and stop a profiler.
  bool is_profiling = false;

 private:
  const bool is_functional_;
  const config::LaunchFilter filter_;
  bool has_timed_any_ = false;
};

}  // namespace warpsim::device
