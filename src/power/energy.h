// Energies are declared like keys and counters: each says how much one kind of activity takes.
// A plug-in can declare its own.
#pragma once

#include <functional>

#include "base/counter.h"
#include "base/energy_breakdown.h"
#include "config/config.h"

namespace warpsim::exec {
class ToggleCounts;
}  // namespace warpsim::exec

namespace warpsim::power {

// What a launch or a copy has done.
struct Activity {
  const config::Config& config;
  const Counts& counts;
  const exec::ToggleCounts& toggles;
};

// Dynamic energy, which grows with the square of the voltage.
class Energy {
 public:
  using Amount = std::function<double(const Activity&)>;

  // `part` is its name in the statistics, which several may share.
  Energy(std::string_view part, Domain domain, const config::Option<double>& picojoules,
         Amount amount);
  // For each count of a counter.
  Energy(std::string_view part, Domain domain, const config::Option<double>& picojoules,
         const Counter& counter);
  Energy(const Energy&) = delete;

  const std::string_view part;
  const Domain domain;
  const config::Option<double>& picojoules;
  const Amount amount;
};

// Power that is drawn whatever the GPU does. It grows with the voltage.
class StaticPower {
 public:
  // With `units`, such as gpu::kSms, each of those draws it.
  StaticPower(std::string_view part, Domain domain, const config::Option<double>& watts,
              const config::Option<u32>* units = nullptr);
  StaticPower(const StaticPower&) = delete;

  const std::string_view part;
  const Domain domain;
  const config::Option<double>& watts;
  const config::Option<u32>* const units;
};

}  // namespace warpsim::power
