#include "timing/system/clock_governor.h"

#include <utility>

namespace warpsim::timing {
namespace {

const config::Option<Cycles> kHold{
    "sm.tensor_clock_hold",
    "1600",
    {1, 1e9},
    "Cycles after the tensor cores' last use for which the clock stays down"};

}  // namespace

ClockGovernor::ClockGovernor(const config::Config& config, exec::Frequency* frequency)
    : full_(config),
      lowered_(full_.lowered()),
      hold_(config[kHold]),
      own_(config),
      frequency_(frequency != nullptr ? *frequency : own_) {}

const gpu::Clocks* ClockGovernor::change_at(Cycle now) {
  const bool is_lowered = frequency_.is_lowered_at(now);
  if (std::exchange(is_lowered_, is_lowered) == is_lowered) return nullptr;
  return is_lowered ? &lowered_ : &full_;
}

void ClockGovernor::note_products(Cycle now, Cycle end) {
  if (lowered_.sm != full_.sm) frequency_.dip(now, end + hold_);
}

}  // namespace warpsim::timing
