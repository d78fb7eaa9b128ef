// The host's simulated time. A call moves it on by that call's cost, and a wait to the completion.
#pragma once

#include <algorithm>

#include "config/config.h"

namespace warpsim::device {

class HostClock {
 public:
  explicit HostClock(const config::Config& host);

  [[nodiscard]] Time now() const { return now_; }

  void charge_call() { move_to(now_ + call_cost_); }
  void charge_launch() { move_to(now_ + launch_cost_); }
  void charge_wait(Time completion) { move_to(std::max(now_ + call_cost_, completion)); }
  // Polls in a row grow longer, so that a loop which sleeps between them soon ends.
  void charge_poll();
  void end_polling() { polling_since_ = now_; }
  // For a poll that would only find the same until then.
  void skip_to(Time time) { now_ = time; }

 private:
  void move_to(Time time) { polling_since_ = now_ = time; }

  const Time call_cost_;
  const Time launch_cost_;
  Time now_{};
  Time polling_since_{};
};

}  // namespace warpsim::device
