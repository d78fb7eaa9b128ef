// The commands that let the program run.
#include "debugger/command.h"
#include "debugger/control/sites.h"
#include "debugger/session.h"

namespace warpsim::debugger {
namespace {

using Goal = Plan::Goal;
using enum Command::Group;

void resume(Session& session, Plan plan) {
  session.stopped().plan = std::move(plan);
  session.process->is_stopped = false;
}

void go_on(Session& session, const std::string& arguments) {
  if (!arguments.empty()) refuse("'continue' takes nothing; 'ignore' lets a breakpoint pass");
  resume(session, {});
}

// For the thread in focus, within its frame and those that called that.
Plan plan_for(Session& session, Goal goal) {
  View view = session.thread();
  if (view.companions() == 0)
    refuse("the thread has finished, though its warp has not left; 'cycle' goes on");
  Plan plan{.goal = goal, .launch = view.id().launch, .thread = view.id()};
  plan.depth = view.frames().size() - 1 - session.process->level;
  if (!view.is_running()) plan.standing_at = view.frames()[0].op;
  return plan;
}

template <Goal kGoal, bool kEntersCalls>
void step(Session& session, const std::string& arguments) {
  const u64 count = arguments.empty() ? 1 : count_in(arguments, "a step");
  if (count == 0) return;
  // Between kernels, it goes to the start of the next.
  if (!session.stopped().focus) return resume(session, {.goal = kGoal});
  Plan plan = plan_for(session, kGoal);
  plan.count = count;
  if (kEntersCalls) plan.depth = ~0U;
  resume(session, std::move(plan));
}

void finish(Session& session, const std::string& /*arguments*/) {
  Plan plan = plan_for(session, Goal::kReturn);
  if (plan.depth == 0) refuse("a kernel has no caller to return to; 'continue' goes on");
  resume(session, std::move(plan));
}

void until(Session& session, const std::string& arguments) {
  Plan plan = plan_for(session, arguments.empty() ? Goal::kLine : Goal::kSites);
  View view = session.thread();
  if (arguments.empty()) {
    plan.after_line = view.frame().line;
  } else {
    Location location = Location::parse(arguments);
    if (location.name.empty() && view.frame().file != nullptr) location.name = *view.frame().file;
    plan.sites = sites_of(location, view.code());
    if (plan.sites.empty()) refuse("this kernel has no code at {}", arguments);
  }
  resume(session, std::move(plan));
}

const Command kRun{kRunning, "run", "r", "[ARGUMENTS]", "Starts the program, or starts it again",
                   nullptr};
const Command kStart{
    kRunning, "start", "", "[ARGUMENTS]", "Starts it, and stops in its first kernel", nullptr};
const Command kKill{kRunning, "kill", "", "", "Ends the program", nullptr};
const Command kQuit{kRunning, "quit", "q,exit", "", "Ends the program and the debugger", nullptr};
const Command kContinue{kRunning, "continue", "c", "", "Runs on", go_on};
const Command kStep{kRunning,
                    "step",
                    "s",
                    "[N]",
                    "Runs the warp to the thread's next line",
                    step<Goal::kLine, true>};
const Command kNext{
    kRunning, "next", "n", "[N]", "Steps a line, over calls", step<Goal::kLine, false>};
const Command kStepi{kRunning,
                     "stepi",
                     "si",
                     "[N]",
                     "Runs the warp to the thread's next PTX instruction",
                     step<Goal::kInstruction, true>};
const Command kNexti{kRunning,
                     "nexti",
                     "ni",
                     "[N]",
                     "Steps a PTX instruction, over calls",
                     step<Goal::kInstruction, false>};
const Command kFinish{kRunning, "finish", "fin", "", "Runs until the function returns", finish};
const Command kUntil{kRunning,
                     "until",
                     "u,advance",
                     "[LOCATION]",
                     "Runs the thread out of its loop, or to a location",
                     until};

}  // namespace
}  // namespace warpsim::debugger
