// A card whose tensor cores would take it above its power limit lowers its SM clock, and with that
// its voltage, until it keeps the limit. A real one needs some milliseconds for that. Here each
// launch runs as it would among many like it.
#pragma once

#include <optional>

#include "base/energy_breakdown.h"
#include "config/config.h"

namespace warpsim::power {

struct Throttling {
  double megahertz;
  Time delay;  // by which the launch is longer
};

// For a launch of which so many cycles had the tensor cores' clock. Changes its energy to that at
// the limit. Nothing if it keeps the limit as it is, or the GPU's energies were not measured.
std::optional<Throttling> keep_limit(EnergyBreakdown& energy, Time duration, u64 lowered_cycles,
                                     const config::Config& config);

}  // namespace warpsim::power
