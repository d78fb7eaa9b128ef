// Decides which launches are timed. The rest run functionally.
#pragma once

#include "config/settings.h"
#include "exec/grid.h"

namespace warpsim::device {

class LaunchPolicy {
 public:
  explicit LaunchPolicy(const config::Settings& settings)
      : is_functional_(settings.functional),
        captures_(!settings.capture_folder.empty()),
        filter_(settings.timed_launches) {}

  // Whether it is to be timed, if the mode allows, and captured. `is_profiled` says whether the
  // program had started its profiler when it asked for the launch.
  bool chooses(const std::string& symbol, const exec::Launch& launch, bool is_profiled);
  [[nodiscard]] bool is_functional() const { return is_functional_; }
  // At the end of a run, since an option that chose nothing is probably a mistake.
  void warn_if_none_was_chosen() const;

  // Whether the program is between its calls that start and stop a profiler.
  bool is_profiling = false;

 private:
  const bool is_functional_;
  const bool captures_;
  const config::LaunchFilter filter_;
  bool has_chosen_any_ = false;
};

}  // namespace warpsim::device
