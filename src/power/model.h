// Works out a GPU's energy from what it has done, with every declared energy at its voltage.
#pragma once

#include "power/energy.h"

namespace warpsim::power {

extern const config::Option<bool> kIsMeasured;
extern const config::Option<double> kLimit;

// Both the clock and the voltage are shares of their usual values.
double voltage_at(double clock, const config::Config& config);

class Model {
 public:
  explicit Model(const config::Config& config);

  [[nodiscard]] double static_watts() const { return static_watts_; }
  [[nodiscard]] EnergyBreakdown energy_of(const Counts& counts, const exec::ToggleCounts& toggles,
                                          Time duration) const;

 private:
  struct Term {
    std::size_t part;
    const Energy* energy;  // or null for static power
    double scale;          // joules for each of its amount, or watts
  };

  void add(EnergyBreakdown::Part part, const Energy* energy, double scale);

  const config::Config& config_;
  EnergyBreakdown nothing_;
  std::vector<Term> terms_;
  double static_watts_ = 0;
};

}  // namespace warpsim::power
