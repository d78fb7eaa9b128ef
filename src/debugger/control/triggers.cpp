#include "debugger/control/triggers.h"

#include "base/log.h"
#include "debugger/control/sites.h"
#include "debugger/listing.h"

namespace warpsim::debugger {

std::vector<ThreadId> running_threads(const Target& target, LaneMask lanes) {
  std::vector<ThreadId> threads;
  for (const u32 lane : exec::SetBits(lanes)) threads.push_back(target.running.thread(lane));
  return threads;
}

void Triggers::arm() {
  armed_.clear();
  sites_.clear();
  recent_kernel_ = nullptr;
  has_locations_ = false;
  session_.process->watches.keep(session_.table);
  for (const Breakpoint& breakpoint : session_.table.breakpoints) {
    if (!breakpoint.is_enabled) continue;
    Armed& armed = armed_[breakpoint.number] = {{}, Condition::parse(breakpoint.when)};
    if (breakpoint.kind != Breakpoint::Kind::kBreak) continue;
    armed.location = Location::parse(breakpoint.where);
    has_locations_ |= armed.location->kind != Location::Kind::kCycle;
  }
}

void Triggers::find_sites(const Launch& launch) {
  const CodeMap& code = session_.process->target.code_of(launch);
  const auto [sites, is_new] = sites_.try_emplace(code.kernel.get(), code.places.size());
  recent_kernel_ = code.kernel.get();
  recent_sites_ = &sites->second;
  for (const auto& [number, armed] : armed_) {
    if (!is_new || !armed.location) continue;
    for (const u32 op : sites_of(*armed.location, code)) {
      sites->second[op].push_back(number);
      session_.table.find(number)->has_matched = true;
    }
  }
}

bool Triggers::holds(u32 number, ThreadId thread, Stop& stop) {
  const Condition& condition = armed_.at(number).condition;
  View view(session_.process->target, thread);
  view.history = &session_.history;
  const exec::Block& block = view.resident().block;
  if (condition.launch.value_or(thread.launch) != thread.launch ||
      condition.warp.value_or(thread.warp()) != thread.warp() ||
      condition.lane.value_or(thread.lane()) != thread.lane() ||
      condition.block.value_or(block.id()) != block.id() ||
      (condition.thread && condition.thread != block.grid().launch.block.point(thread.thread)))
    return false;
  try {
    return !condition.expression || view.is_true(condition.expression->evaluate(view));
  } catch (const NoValue& absence) {
    if (warned_.insert(number).second)
      log::info(
          fmt::format("breakpoint {} does not stop a thread in which {}", number, absence.what()));
    return false;
  } catch (const Error& error) {
    stop.news +=
        fmt::format("The condition of breakpoint {} cannot be tested: {}.\n", number, error.what());
    return true;
  }
}

std::optional<ThreadId> Triggers::first_that_stops(u32 number, const std::vector<ThreadId>& threads,
                                                   Stop& stop) {
  if (!armed_.contains(number)) return std::nullopt;
  const auto found =
      std::ranges::find_if(threads, [&](ThreadId thread) { return holds(number, thread, stop); });
  return found == threads.end() ? std::nullopt : std::optional(*found);
}

// Returns whether it stops the program.
bool Triggers::count_hit(u32 number, std::optional<ThreadId> thread, Stop& stop) {
  Breakpoint* breakpoint = session_.table.find(number);
  if (breakpoint == nullptr) return false;
  breakpoint->has_matched = true;
  ++breakpoint->hits;
  if (breakpoint->ignores != 0) {
    --breakpoint->ignores;
    return false;
  }
  stop.make_due(thread);
  if (!breakpoint->is_watch()) stop.titles.push_back(breakpoint->title());
  stop.commands.insert(stop.commands.end(), breakpoint->commands.begin(),
                       breakpoint->commands.end());
  if (breakpoint->is_temporary) session_.table.remove(number);
  return true;
}

void Triggers::check_site(u32 op, Stop& stop) {
  Process& process = *session_.process;
  const Target::Running& running = process.target.running;
  const CodeMap& code = process.target.code_of(running.resident->launch);
  const ThreadId first = running.thread(0);
  const bool is_followed = process.plan.thread && process.plan.thread->shares_warp_with(first);
  // A whole `if` may have become guarded instructions.
  const bool is_guarded =
      !code.symbols.is_as_written && code.kernel->ops[op].flow < exec::Flow::kBranch;
  std::vector<ThreadId> threads =
      running_threads(process.target, is_guarded ? running.enabled : running.record().active);
  // The thread in focus keeps it, if it is among those that stop.
  if (const auto focus = std::ranges::find(threads, process.focus); focus != threads.end())
    std::iter_swap(threads.begin(), focus);
  for (const u32 number : (*recent_sites_)[op]) {
    const std::optional<ThreadId> thread = first_that_stops(number, threads, stop);
    const Breakpoint* breakpoint = session_.table.find(number);
    if (!thread || breakpoint == nullptr) continue;
    const bool is_at_launch = op == code.entries[0].op && breakpoint->when.empty() &&
                              Location::parse(breakpoint->where).kind == Location::Kind::kFunction;
    if (is_at_launch && !entered_.emplace(number, first.launch).second) continue;
    if (process.plan.thread && !is_followed) {
      ++process.plan.passes;
    } else {
      count_hit(number, thread, stop);
    }
  }
}

void Triggers::check_event(std::string_view event, const std::vector<ThreadId>& threads,
                           Stop& stop) {
  bool is_restricted = false;
  for (const Breakpoint& breakpoint : std::vector(session_.table.breakpoints)) {
    if (breakpoint.kind != Breakpoint::Kind::kCatch || breakpoint.where != event) continue;
    is_restricted = true;
    const std::optional<ThreadId> thread = first_that_stops(breakpoint.number, threads, stop);
    if (thread || (threads.empty() && breakpoint.is_enabled && breakpoint.when.empty()))
      count_hit(breakpoint.number, thread, stop);
  }
  if (!is_restricted) stop.make_due(threads.empty() ? std::nullopt : std::optional(threads[0]));
}

void Triggers::check_watches(const exec::MicroOp* next, Stop& stop) {
  Target& target = session_.process->target;
  std::set<u32> done;
  for (const Watches::Hit& hit : session_.process->watches.judge(next)) {
    const Breakpoint* breakpoint = session_.table.find(hit.number);
    if (done.contains(hit.number) || breakpoint == nullptr || !breakpoint->is_enabled ||
        !(hit.thread ? holds(hit.number, *hit.thread, stop) : breakpoint->when.empty()))
      continue;
    done.insert(hit.number);
    std::string news =
        fmt::format("{}: {}\n{}", breakpoint->title(), breakpoint->where, hit.values);
    if (!hit.thread) news += "Written by a copy or a fill.\n";
    if (hit.thread && hit.op)
      news += fmt::format("{} at {}\n", hit.verb, site_text(View(target, *hit.thread), *hit.op));
    if (count_hit(hit.number, hit.thread, stop)) stop.news += news;
  }
}

std::optional<Cycles> Triggers::next_cycle(Cycles after) const {
  std::optional<Cycles> first;
  for (const auto& [number, armed] : armed_) {
    if (!armed.location || armed.location->kind != Location::Kind::kCycle) continue;
    const Cycles cycle{static_cast<s64>(armed.location->number)};
    if (cycle > after) first = std::min(first.value_or(cycle), cycle);
  }
  return first;
}

void Triggers::check_cycles(const Launch& launch, Cycles after, Cycles now, Stop& stop) {
  const u64 id = launch.grid.launch.id;
  for (const auto& [number, armed] : armed_) {
    if (!armed.location || armed.location->kind != Location::Kind::kCycle) continue;
    const Cycles cycle{static_cast<s64>(armed.location->number)};
    if (cycle > after && cycle <= now && armed.condition.launch.value_or(id) == id)
      count_hit(number, std::nullopt, stop);
  }
}

}  // namespace warpsim::debugger
