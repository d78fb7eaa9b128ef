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
const Option<Cycles> kFillGap{"launch.fill_gap", "2700", kRange,
                              "The same for a fill of the GPU's memory, in a stream or a graph"};
const Option<Cycles> kCopyCycles{
    "launch.copy_cycles", "900", kRange,
    "What the smallest copy within the GPU takes beyond a launch's overhead"};
const Option<Cycles> kEventCycles{"launch.event_cycles", "2400", kRange,
                                  "For which an event that keeps the time holds up its stream"};

// The front end does not follow the SM clock.
Cycles cycles_of(const Option<Cycles>& key, const Device& device) {
  return device.clocks().fixed(device.config()[key]);
}

Cycles gap_before(const Command& command, const Device& device) {
  return cycles_of(command.follows_in_graph ? kGraphGap : kStreamGap, device);
}

Cycles wait_of(const Command& command, const Device& device) {
  const exec::Frequency& frequency = device.frequency();
  return frequency.cycle_at(command.earliest) - frequency.cycle_at(command.sent);
}

// What is left of the overhead once the command has waited for those before it.
Cycles overhead_left(const Command& command, const Device& device, Cycles gap) {
  const Cycles whole = cycles_of(exec::kLaunchCycles, device);
  if (device.isolates_launches()) return whole;
  return std::clamp(whole - wait_of(command, device), std::min(gap, whole), whole);
}

}  // namespace

Cycles overhead_of(const Command& launch, const Device& device) {
  // A child is on its way when its parent's call ends.
  if (const auto& nesting = std::get<KernelRun>(launch.work).nesting)
    return nesting->is_tail || wait_of(launch, device) > Cycles{} ? nesting->gap : Cycles{};
  const bool is_dependent = launch.grid()->prerequisite != nullptr;
  return overhead_left(launch, device, is_dependent ? Cycles{} : gap_before(launch, device));
}

// A kernel does a copy within the GPU (calibrate/sequences.cu).
Time overhead_of(const Transfer& transfer, const Command& command, const Device& device) {
  if (!transfer.is_within_device) return {};
  return device.frequency().time_of(
      transfer.traffic.from == 0 ? overhead_left(command, device, cycles_of(kFillGap, device))
                                 : overhead_left(command, device, gap_before(command, device)) +
                                       cycles_of(kCopyCycles, device));
}

Time duration_of(const Mark& mark, const Device& device) {
  return device.frequency().time_of(mark.is_stamped ? cycles_of(kEventCycles, device) : Cycles{});
}

}  // namespace warpsim::device
