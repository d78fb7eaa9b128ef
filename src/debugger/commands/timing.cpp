// The commands that run the cycle model to a cycle, and show its state.
#include "base/text.h"
#include "debugger/command.h"
#include "debugger/listing.h"

namespace warpsim::debugger {
namespace {

using timing::Inspector;
using enum Command::Group;

// The launch in focus, and the SM of its thread.
struct Timed {
  explicit Timed(Session& session) {
    Process& process = session.stopped();
    const std::optional<u64> id = process.focus ? process.focus->launch : process.timed_launch;
    const auto found = id ? process.target.launches.find(*id) : process.target.launches.end();
    if (found == process.target.launches.end()) refuse("no kernel runs");
    launch = &found->second;
    if (launch->model == nullptr)
      refuse("this launch has no cycles; start with 'warpsim debug --timing'");
    if (process.focus) sm = session.thread().resident().block.sm();
  }

  [[nodiscard]] s64 number_of(Cycle cycle) const { return (cycle - launch->grid.start).count; }
  [[nodiscard]] Cycle now() const { return launch->model->cycle_of(sm); }

  const Launch* launch = nullptr;
  u32 sm = 0;
};

void run_to_cycle(Session& session, const std::string& arguments) {
  const Timed timed(session);
  const s64 now = timed.number_of(timed.now());
  if (arguments.empty())
    return session.say("SM {} is at cycle {} of launch {}.", timed.sm, now,
                       timed.launch->grid.launch.id);
  const bool is_relative = arguments.starts_with('+');
  const s64 wanted = static_cast<s64>(count_in(arguments.substr(is_relative ? 1 : 0), "cycle")) +
                     (is_relative ? now : 0);
  if (wanted < now)
    refuse("the launch is already at cycle {}; 'break cycle {}' and 'run' get there", now, wanted);
  session.process->plan = {.goal = Plan::Goal::kCycle,
                           .launch = timed.launch->grid.launch.id,
                           .cycle = timed.launch->grid.start + Cycles{wanted}};
  session.process->is_stopped = false;
}

void show_scoreboard(Session& session, const std::string& /*arguments*/) {
  const Timed timed(session);
  const View view = session.thread();
  const std::optional<Inspector::WarpState> state = view.resident().timing_of(view.id().warp());
  if (!state) refuse("the warp has left its SM");
  const CodeMap& code = view.code();
  const CodeMap::Place& place = code.places[state->op];
  session.say("Cycle {}, SM {}, sub-core {}: warp {} {}", timed.number_of(timed.now()), timed.sm,
              state->sub_core, view.id().warp(), issue_text(view, *state));
  if (state->ahead != 0 || view.companions() != 0)
    session.say("=> {}\t{}", place.ptx_line, ptx_text(code, place.ptx_line));
  if (state->scoreboard.empty()) session.say("No register is waited for.");
  const exec::MicroOp& next = code.kernel->ops[state->op];
  for (const Inspector::Pending& pending : state->scoreboard) {
    const auto is_same = [&pending](exec::Operand other) {
      return other.bank == pending.operand.bank && other.offset == pending.operand.offset;
    };
    const auto& registers = code.registers_of(place.function);
    const auto named = std::ranges::find_if(registers, is_same, &exec::Symbols::Register::operand);
    const bool is_needed =
        is_same(next.guard) ||
        std::any_of(next.operands, next.operands + next.result_count + next.source_count, is_same);
    session.say("  {:<10} {:<20} {}{}", named == registers.end() ? "(unnamed)" : named->name,
                pending.reason,
                pending.ready == kNever
                    ? "no answer yet"
                    : fmt::format("ready in cycle {}", timed.number_of(pending.ready)),
                is_needed ? ", and needed next" : "");
  }
}

void show_queues(Session& session, const std::string& /*arguments*/) {
  const Timed timed(session);
  const auto show = [&](const std::vector<Inspector::Queue>& queues) {
    for (const Inspector::Queue& queue : queues) {
      const bool is_busy = queue.busy_until > timed.now();
      const std::string until =
          is_busy         ? fmt::format("busy until cycle {}", timed.number_of(queue.busy_until))
          : queue.entries ? ""
                          : "free";
      session.say("  {}",
                  trimmed(fmt::format("{:<38} {:>6}  {}", queue.name,
                                      queue.entries ? std::to_string(*queue.entries) : "", until)));
    }
  };
  session.say("SM {}, at cycle {}", timed.sm, timed.number_of(timed.now()));
  show(timed.launch->model->queues_of(timed.sm));
  session.say("The whole GPU, at the start of the window");
  show(timed.launch->model->memory_queues());
}

const Command kCycle{kTiming,
                     "cycle",
                     "",
                     "[N|+N]",
                     "Runs to the end of this cycle of the launch, or shows the cycle",
                     run_to_cycle};
const Command kScoreboard{kTiming,
                          "info scoreboard",
                          "",
                          "",
                          "Shows the warp's next issue, and the registers that are not ready",
                          show_scoreboard};
const Command kQueues{kTiming,
                      "info queues",
                      "",
                      "",
                      "Shows the queues and busy pipes of the SM, and those of L2 and DRAM",
                      show_queues};

}  // namespace
}  // namespace warpsim::debugger
