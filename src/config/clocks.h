// The GPU's clock domains. The model counts everything in cycles of the SMs, so what lies outside
// them takes fewer such cycles when they slow down.
#pragma once

#include <functional>

#include "config/gpu.h"

namespace warpsim::gpu {

extern const Option<double> kReferenceClock;
extern const Option<double> kTensorClock;

// All clocks are in MHz.
struct Clocks {
  explicit Clocks(const config::Config& config);
  // From a config as the statistics hold it. A key that is missing there gives 0.
  explicit Clocks(const std::function<double(const Option<double>&)>& setting);

  // While the tensor cores are in use.
  [[nodiscard]] Clocks lowered() const;

  // These turn the cycles that a key gives into the SMs'. The first is for what no clock changes.
  [[nodiscard]] Cycles fixed(Cycles cycles) const { return in_domain(cycles, reference); }
  [[nodiscard]] Cycles of_interconnect(Cycles cycles) const {
    return in_domain(cycles, interconnect);
  }
  [[nodiscard]] Cycles of_l2(Cycles cycles) const {
    return in_domain(cycles, reference * l2 / reference_l2);
  }

  double sm;
  double reference;  // the SMs' clock for which the keys are given
  double tensor;     // the SMs' clock while the tensor cores are in use
  double interconnect;
  double reference_l2;
  double l2;
  double dram;

 private:
  [[nodiscard]] Cycles in_domain(Cycles cycles, double clock) const;
};

// A file that sets no reference has its own SM clock as that.
void settle_reference_clock(config::Config& config, const std::string& file);

}  // namespace warpsim::gpu
