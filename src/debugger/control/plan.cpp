#include "debugger/control/plan.h"

namespace warpsim::debugger {
namespace {

bool is_running(const Target& target, ThreadId thread) {
  return thread.shares_warp_with(target.running.thread(0)) &&
         (target.running.record().active >> thread.lane()) % 2 != 0;
}

}  // namespace

bool Plan::leaves(const Target& target, u32 op) {
  return standing_at && thread && is_running(target, *thread) &&
         std::exchange(standing_at, std::nullopt) == op;
}

// Returns whether the running lanes are those that it follows. When its thread has finished, it
// follows the rest of that warp, and then any.
bool Plan::follow(Target& target) {
  if (!thread) return !launch || launch == target.running.thread(0).launch;
  const Resident* resident = target.find(*thread);
  const LaneMask live =
      resident == nullptr ? 0 : resident->block.warp(thread->warp()).groups().live();
  if ((live >> thread->lane()) % 2 != 0) return is_running(target, *thread);
  *this = {
      .goal = Goal::kLine,
      .launch = launch,
      .thread = live == 0 ? std::nullopt : std::optional(thread->with_lane(std::countr_zero(live))),
      .has_lost_thread = true,
      .passes = passes};
  return follow(target);
}

std::optional<ThreadId> Plan::arrival_at(Target& target, u32 op) {
  if (!follows_code() || !follow(target)) return std::nullopt;
  const Target::Running& running = target.running;
  const CodeMap& code = target.code_of(running.resident->launch);
  const CodeMap::Place& place = code.places[op];
  const u32 now = depth_of(running.call.get(), code, op);
  bool has_arrived = false;
  if (goal == Goal::kInstruction) has_arrived = place.starts_instruction && now <= depth;
  if (goal == Goal::kLine)
    has_arrived = place.starts_line && !place.is_library &&
                  (now < depth || (now == depth && (after_line == 0 || place.line > after_line)));
  if (goal == Goal::kReturn || goal == Goal::kSites)
    has_arrived = (place.starts_instruction && now < depth) || std::ranges::count(sites, op) != 0;
  if (!has_arrived) return std::nullopt;
  // A further `next` stays out of the calls of the function that it has returned to.
  if (depth != ~0U) depth = now;
  if (--count != 0) return std::nullopt;
  return thread.value_or(running.thread(std::countr_zero(running.record().active)));
}

}  // namespace warpsim::debugger
