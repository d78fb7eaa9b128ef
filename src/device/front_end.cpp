#include "device/front_end.h"

#include <algorithm>

#include "device/device.h"

namespace warpsim::device {
namespace {

using config::Option;

constexpr config::Range kRange{0, 1e7};

const Option<Cycles> kStreamGap{
    "launch.stream_gap", "3000", kRange,
    "What is left of launch.overhead for a launch that waits in a stream"};
const Option<Cycles> kGraphGap{"launch.graph_gap", "800", kRange,
                               "The same for a kernel that follows another node of a graph"};
const Option<Cycles> kEventCycles{"launch.event_cycles", "2400", kRange,
                                  "For which an event that keeps the time holds up its stream"};

}  // namespace

Cycles overhead_of(const Command& launch, const Device& device) {
  const config::Config& config = device.config();
  const Cycles whole = config[exec::kLaunchCycles];
  if (device.isolates_launches()) return whole;
  const auto& run = std::get<KernelRun>(launch.work);
  const Cycles gap = run.grid->prerequisite != nullptr
                         ? Cycles{}
                         : config[run.follows_in_graph ? kGraphGap : kStreamGap];
  const exec::Frequency& frequency = device.frequency();
  const Cycles waited = frequency.cycle_at(launch.earliest) - frequency.cycle_at(launch.sent);
  return std::clamp(whole - waited, std::min(gap, whole), whole);
}

Time duration_of(const Mark& mark, const Device& device) {
  return device.frequency().time_at(Cycle{} +
                                    (mark.is_stamped ? device.config()[kEventCycles] : Cycles{}));
}

}  // namespace warpsim::device
