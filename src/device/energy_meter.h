// The energy of one board over simulated time: its static power, and the work of its kernels and
// copies. Each piece of work is taken to spend its energy evenly.
#pragma once

#include <deque>

#include "power/model.h"

namespace warpsim::device {

class EnergyMeter {
 public:
  // How far back it can tell, from the end of the latest work.
  static constexpr Time kMemory = std::chrono::seconds(1);

  explicit EnergyMeter(const config::Config& config) : model(config) {}

  void add(Time start, Time end, double joules);
  // Of the work that was added.
  [[nodiscard]] double dynamic_joules(Time from, Time until) const;
  // Since the program started.
  [[nodiscard]] double joules_at(Time now) const;
  // The mean over `span` until now, or since the program started.
  [[nodiscard]] double watts_at(Time now, Time span) const;

  const power::Model model;

 private:
  struct Work {
    Time start;
    Time end;
    Time latest_end;  // of this and all that were added before it
    double joules;
  };

  std::deque<Work> recent_;
  double all_joules_ = 0;
};

}  // namespace warpsim::device
