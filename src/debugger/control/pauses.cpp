#include "debugger/control/pauses.h"

namespace warpsim::debugger {
namespace {

Cycle planned_cycle(const Plan& plan, u64 launch) {
  return plan.goal == Plan::Goal::kCycle && plan.launch == launch ? plan.cycle : kNever;
}

}  // namespace

std::map<timing::Inspector*, Cycle> next_pauses(const Process& process, const Triggers& triggers) {
  std::map<timing::Inspector*, Cycle> firsts;
  for (const auto& [id, launch] : process.target.launches) {
    if (launch.model == nullptr) continue;
    Cycle& first = firsts.emplace(launch.model, kNever).first->second;
    first = std::min(first, planned_cycle(process.plan, id));
    if (const std::optional<Cycles> next = triggers.next_cycle(launch.paused))
      first = std::min(first, launch.grid.start + *next);
  }
  return firsts;
}

Stop stop_at_pause(Process& process, Triggers& triggers, Launch& launch, Cycle now) {
  const u64 id = launch.grid.launch.id;
  const Cycles cycle = now - launch.grid.start;
  Stop stop{.news = fmt::format("Cycle {} of launch {} has ended.\n", cycle.count, id),
            .is_due = planned_cycle(process.plan, id) <= now};
  triggers.check_cycles(launch, std::exchange(launch.paused, cycle), cycle, stop);
  if (!stop.is_due) return stop;
  process.timed_launch = id;
  const std::optional<ThreadId> focus = process.focus;
  const Resident* resident = focus && focus->launch == id ? process.target.find(*focus) : nullptr;
  stop.thread =
      resident != nullptr && resident->has(focus->warp()) ? focus : Target::first_thread(launch);
  if (!stop.thread)
    stop.news += fmt::format("No block is resident. The launch's overhead is {} cycles.\n",
                             launch.grid.overhead.count);
  return stop;
}

}  // namespace warpsim::debugger
