#include "power/limiter.h"

#include <algorithm>

#include "config/clocks.h"
#include "power/model.h"

namespace warpsim::power {

std::optional<Throttling> keep_limit(EnergyBreakdown& energy, Time duration, u64 lowered_cycles,
                                     const config::Config& config) {
  const double seconds = seconds_of(duration);
  const double limit = config[kLimit];
  if (lowered_cycles == 0 || !config[kIsMeasured] || energy.joules() <= limit * seconds)
    return std::nullopt;

  const gpu::Clocks clocks(config);
  const auto delay_at = [&](double clock) {
    return 1e-6 * static_cast<double>(lowered_cycles) *
           (1 / std::min(clock, clocks.tensor) - 1 / clocks.tensor);
  };
  const auto energy_at = [&](double clock) {
    const double voltage = voltage_at(clock / clocks.reference, config) /
                           voltage_at(clocks.sm / clocks.reference, config);
    EnergyBreakdown slower = energy;
    for (EnergyBreakdown::Part& part : slower.parts) {
      const double own = part.domain == Domain::kSm ? voltage : 1;
      part.joules *= own * (part.is_dynamic ? own : 1 + delay_at(clock) / seconds);
    }
    return slower;
  };
  // A limit that is below the power at rest cannot be kept, so there is a lowest clock.
  constexpr double kLowestShare = 0.1;
  constexpr int kHalvings = 20;
  double low = kLowestShare * clocks.tensor;
  double high = clocks.sm;
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = (low + high) / 2;
    (energy_at(middle).joules() > limit * (seconds + delay_at(middle)) ? high : low) = middle;
  }
  const Throttling throttling{
      std::min(low, clocks.tensor),
      std::chrono::ceil<Time>(std::chrono::duration<double>(delay_at(low)))};
  energy = energy_at(low);
  return throttling;
}

}  // namespace warpsim::power
