#include "device/launch_policy.h"

#include "base/log.h"

namespace warpsim::device {

bool LaunchPolicy::should_time(const exec::Grid& grid, bool is_profiled) {
  if (is_functional_ ||
      !filter_.passes(grid.kernel().symbol, grid.launch.id, is_profiled, grid.launch.ranges))
    return false;
  has_timed_any_ = true;
  return true;
}

void LaunchPolicy::warn_if_none_was_chosen() const {
  if (!filter_.is_set() || has_timed_any_) return;
  log::warning_once(is_functional_ ? filter_.text() + " has no effect in functional mode"
                                   : "no launch matched " + filter_.text() + ", so none was timed");
}

}  // namespace warpsim::device
