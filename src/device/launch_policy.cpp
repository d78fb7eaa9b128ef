#include "device/launch_policy.h"

#include "base/log.h"

namespace warpsim::device {

bool LaunchPolicy::chooses(const std::string& symbol, const exec::Launch& launch,
                           bool is_profiled) {
  const bool passes = filter_.passes(symbol, launch.id, is_profiled, launch.ranges);
  has_chosen_any_ |= passes;
  return passes;
}

void LaunchPolicy::warn_if_none_was_chosen() const {
  if (filter_.is_set() && is_functional_ && !captures_) {
    log::warning_once(filter_.text() + " has no effect in functional mode");
  } else if (filter_.is_set() && !has_chosen_any_) {
    log::warning_once(fmt::format("no launch matched {}, so none was {}", filter_.text(),
                                  captures_ ? "captured" : "timed"));
  }
}

}  // namespace warpsim::device
