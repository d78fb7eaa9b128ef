#include "power/model.h"

#include <algorithm>

#include "config/clocks.h"

namespace warpsim::power {

using config::Option;

const Option<bool> kIsMeasured{"power.measured", "false",
                               "Whether the energies were measured on this GPU"};
const Option<double> kLimit{
    "power.limit_watts", "700", {1, 1e6}, "What the board may draw for longer than a moment"};

namespace {

const Option<double> kVoltageSlope{
    "power.voltage_slope",
    "1.3",
    {0, 10},
    "By what percentage a voltage rises for each percent of its clock"};
const Option<double> kLeastVoltage{
    "power.least_voltage",
    "0.7",
    {0.01, 1},
    "The share of the usual voltage that the chip needs at any clock"};

// As a share of that at the reference clock. The dips of the SM clock are too short to change it.
double voltage_of(Domain domain, const config::Config& config) {
  const gpu::Clocks clocks(config);
  const double clock = domain == Domain::kSm             ? clocks.sm / clocks.reference
                       : domain == Domain::kInterconnect ? clocks.interconnect / clocks.reference
                       : domain == Domain::kL2           ? clocks.l2 / clocks.reference_l2
                                                         : 1;
  return voltage_at(clock, config);
}

}  // namespace

double voltage_at(double clock, const config::Config& config) {
  return std::max(1 + config[kVoltageSlope] * (clock - 1), config[kLeastVoltage]);
}

Model::Model(const config::Config& config) : config_(config) {
  for (const StaticPower* power : enrolled<StaticPower>()) {
    const double watts = config[power->watts] * voltage_of(power->domain, config) *
                         (power->units == nullptr ? 1 : config[*power->units]);
    add({power->part, power->domain}, nullptr, watts);
    static_watts_ += watts;
  }
  for (const Energy* energy : enrolled<Energy>()) {
    const double voltage = voltage_of(energy->domain, config);
    add({energy->part, energy->domain, 0, true}, energy,
        1e-12 * config[energy->picojoules] * voltage * voltage);
  }
}

void Model::add(EnergyBreakdown::Part part, const Energy* energy, double scale) {
  std::vector<EnergyBreakdown::Part>& parts = nothing_.parts;
  const std::size_t index =
      std::ranges::find_if(parts,
                           [&part](const EnergyBreakdown::Part& known) {
                             return known.name == part.name && known.is_dynamic == part.is_dynamic;
                           }) -
      parts.begin();
  if (index == parts.size()) parts.push_back(part);
  terms_.push_back({index, energy, scale});
}

EnergyBreakdown Model::energy_of(const Counts& counts, const exec::ToggleCounts& toggles,
                                 Time duration) const {
  EnergyBreakdown breakdown = nothing_;
  const Activity activity{config_, counts, toggles};
  for (const auto& [part, energy, scale] : terms_) {
    breakdown.parts[part].joules +=
        scale * (energy == nullptr ? seconds_of(duration) : energy->amount(activity));
  }
  return breakdown;
}

}  // namespace warpsim::power
