#include "config/clocks.h"

#include <algorithm>
#include <cmath>

namespace warpsim::gpu {

constexpr config::Range kClockOrNone{0, 100000};

const Option<double> kReferenceClock{
    "sm.reference_mhz", "0", kClockOrNone,
    "The SM clock for which the keys outside the SMs are given; 0 for the file's own"};
const Option<double> kTensorClock{
    "sm.tensor_clock_mhz", "0", kClockOrNone,
    "What the SM clock falls to while the tensor cores are in use; 0 if it stays"};

namespace {

const Option<double> kInterconnectClock{"interconnect.clock_mhz", "0", kClockOrNone,
                                        "The crossbar's clock, in MHz; 0 for sm.reference_mhz"};
const Option<double> kL2Clock{"l2.clock_mhz", "0", kClockOrNone,
                              "L2's clock, in MHz; 0 for the one that l2.clock_ratio gives"};
const Option<double> kL2Ratio{
    "l2.clock_ratio", "1", {0.05, 20}, "L2's usual clock over sm.reference_mhz"};

const config::Constraint kLeastClocks{[](const config::Config& config) {
  for (const Option<double>* key :
       {&kReferenceClock, &kTensorClock, &kInterconnectClock, &kL2Clock}) {
    config.require(config[*key] == 0 || config[*key] >= 10, {key}, "a clock is at least 10 MHz");
  }
}};

double or_else(double clock, double usual) { return clock != 0 ? clock : usual; }

}  // namespace

Clocks::Clocks(const config::Config& config)
    : Clocks([&config](const Option<double>& key) { return config[key]; }) {}

// The tensor clock is a ceiling, which rises with a chip that is faster than the reference.
Clocks::Clocks(const std::function<double(const Option<double>&)>& setting)
    : sm(setting(kSmClock)),
      reference(or_else(setting(kReferenceClock), sm)),
      tensor(std::min(sm, or_else(setting(kTensorClock), sm) * std::max(1.0, sm / reference))),
      interconnect(or_else(setting(kInterconnectClock), reference)),
      reference_l2(setting(kL2Ratio) * reference),
      l2(or_else(setting(kL2Clock), reference_l2)),
      dram(setting(kDramClock)) {}

Clocks Clocks::lowered() const {
  Clocks clocks = *this;
  clocks.sm = tensor;
  return clocks;
}

// What takes any time takes at least a cycle.
Cycles Clocks::in_domain(Cycles cycles, double clock) const {
  return {std::max<s64>(std::llround(static_cast<double>(cycles.count) * sm / clock),
                        std::min<s64>(cycles.count, 1))};
}

void settle_reference_clock(config::Config& config, const std::string& file) {
  if (config[kReferenceClock] == 0 && config.has(kSmClock))
    config.set(kReferenceClock.name, config::to_text(config[kSmClock]), file);
}

}  // namespace warpsim::gpu
