#include "timing/system/dependent_launches.h"

#include "config/clocks.h"

namespace warpsim::timing {
namespace {

const config::Option<Cycles> kStartLatency{
    "launch.dependent_latency",
    "600",
    {0, 1e7},
    "Cycles from the last block's griddepcontrol.launch_dependents until the next grid's blocks "
    "are on their way"};
const config::Option<Cycles> kWaitLatency{
    "launch.dependent_wait_latency",
    "400",
    {0, 1e7},
    "Cycles from a grid's end until the next one's griddepcontrol.wait returns"};

}  // namespace

DependentLaunches::DependentLaunches(const config::Config& config)
    : start_latency_(gpu::Clocks(config).fixed(config[kStartLatency])),
      wait_latency_(gpu::Clocks(config).fixed(config[kWaitLatency])) {}

bool DependentLaunches::try_release(ResidentGrid& dependent, Cycle now) const {
  const ResidentGrid& prerequisite = *dependent.prerequisite;
  if (prerequisite.blocks_allowing < prerequisite.grid->launch.grid.volume()) return false;
  exec::Grid& grid = *dependent.grid;
  release(grid, prerequisite.grid->milestones.last_allowing, now);
  dependent.ready = grid.start + grid.overhead;
  return true;
}

void DependentLaunches::release(exec::Grid& dependent, Cycle allowed, Cycle now) const {
  const Cycle ready =
      std::max({dependent.start + dependent.overhead, allowed + start_latency_, now});
  dependent.start = std::max(dependent.start, allowed);
  dependent.overhead = ready - dependent.start;
}

void DependentLaunches::end_prerequisite(ResidentGrid& dependent, Cycle now) const {
  const Cycle end = std::exchange(dependent.prerequisite, nullptr)->grid->end;
  dependent.prerequisite_end = std::max(end + wait_latency_, now);
}

}  // namespace warpsim::timing
