// The measurements of one kernel in one shape, by behaviour.
#pragma once

#include <deque>

#include "sampling/behaviour.h"
#include "sampling/measurement.h"

namespace warpsim::sampling {

class Likes {
 public:
  explicit Likes(double tolerance) : tolerance_(tolerance) {}

  // Nothing unless launches like it have been timed often enough. `overhead` is the part of its
  // time that is known anyway, and `so_far` the time of all the device's launches.
  std::optional<Measurement> estimate(const Behaviour& behaviour, Cycles overhead, Cycles so_far);
  void learn(const Behaviour& behaviour, Cycles overhead, Measurement measurement);

 private:
  struct Like {
    Behaviour behaviour;  // of the first launch
    Behaviour last_behaviour;
    Measurement last;
    std::vector<double> lengths;  // of the recent timings, as if it had done the work of the first
    u64 launches = 0;
    u64 launches_at_timing = 0;  // the last
  };

  // Or null.
  Like* nearest(const Behaviour& behaviour, Cycles overhead);

  const double tolerance_;
  std::deque<Like> likes_;
};

}  // namespace warpsim::sampling
