#include "exec/engine.h"

#include <cmath>

#include "config/gpu.h"

namespace warpsim::exec {
namespace {

constexpr s64 kPicosecondsPerMillisecond = 1'000'000'000;

}  // namespace

const config::Option<Cycles> kLaunchCycles{
    "launch.overhead",
    "4300",
    {0, 1e7},
    "Cycles of a launch on an idle GPU in which no block is on its way or running"};

Frequency::Frequency(const config::Config& config)
    : kilohertz_(std::llround(config[gpu::kSmClock] * 1000)) {}

Time Frequency::time_at(Cycle cycle) const {
  return Time(static_cast<s64>(s128{cycle.number} * kPicosecondsPerMillisecond / kilohertz_));
}

Cycle Frequency::cycle_at(Time time) const {
  return {static_cast<s64>(divide_up(s128{time.count()} * kilohertz_, kPicosecondsPerMillisecond))};
}

}  // namespace warpsim::exec
