// Converts between a device's cycles and the time that all devices share. The clock is not
// constant: it dips while the tensor cores are in use.
#pragma once

#include <vector>

#include "config/config.h"

namespace warpsim::exec {

class Frequency {
 public:
  explicit Frequency(const config::Config& config);

  [[nodiscard]] Time time_at(Cycle cycle) const;
  // The first cycle that is not before `time`.
  [[nodiscard]] Cycle cycle_at(Time time) const;
  // Equal spans give equal times, wherever they lie.
  [[nodiscard]] Time time_between(Cycle start, Cycle end) const;
  // At the full clock.
  [[nodiscard]] Time time_of(Cycles cycles) const;

  // The cycles from `from` until `until` have the lower clock. Of them, only those after the start
  // of the last dip count, since the past has been converted already.
  void dip(Cycle from, Cycle until);
  void end_dip(Cycle at);
  // The cycles just before `at` have taken so much longer, since the power limit held them back.
  void delay(Cycle at, Time time);
  [[nodiscard]] bool is_lowered_at(Cycle cycle) const {
    return !dips_.empty() && cycle < dips_.back().until && cycle >= dips_.back().from;
  }
  [[nodiscard]] Cycles lowered_before(Cycle cycle) const;

 private:
  struct Dip {
    Cycle from;
    Cycle until;
    Cycles lowered_before;
  };

  struct Delay {
    Cycle at;
    Time so_far;
  };

  [[nodiscard]] Time delay_until(Cycle cycle) const;

  s64 kilohertz_;
  s64 lower_kilohertz_;
  std::vector<Dip> dips_;
  std::vector<Delay> delays_;
};

}  // namespace warpsim::exec
