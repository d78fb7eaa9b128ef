// The commands that list launches and warps, and move the focus.
#include "base/text.h"
#include "debugger/command.h"
#include "debugger/listing.h"

namespace warpsim::debugger {
namespace {

using enum Command::Group;

Launch& launch_for(Session& session, std::optional<u64> wanted) {
  Process& process = session.stopped();
  std::map<u64, Launch>& launches = process.target.launches;
  if (launches.empty()) refuse("no kernel runs");
  const u64 id = wanted.value_or(process.focus ? process.focus->launch : launches.begin()->first);
  if (!launches.contains(id))
    refuse("launch {} does not run; 'info kernels' lists those that do", id);
  return launches.at(id);
}

bool is_within(Dim3 point, Dim3 size) {
  return point.x < size.x && point.y < size.y && point.z < size.z;
}

const Resident& block_for(Session& session, const Launch& launch, std::optional<Dim3> wanted) {
  const std::optional<ThreadId> focus = session.process->focus;
  if (wanted && !is_within(*wanted, launch.grid.launch.grid))
    refuse("the grid is {}", text_of(launch.grid.launch.grid));
  if (!wanted && focus && focus->launch == launch.grid.launch.id)
    return launch.blocks.at(focus->block);
  for (const auto& [index, resident] : launch.blocks) {
    if (wanted.value_or(resident.block.id()) == resident.block.id()) return resident;
  }
  if (!wanted) refuse("no block of that launch is resident");
  refuse("block {0} has finished or not started; a breakpoint with 'block {0}' waits for it",
         text_of(*wanted));
}

void move_focus(Session& session, const std::string& text) {
  const Condition wanted = Condition::parse(text);
  if (wanted.expression) refuse("the focus takes no condition");
  const Launch& launch = launch_for(session, wanted.launch);
  const Resident& resident = block_for(session, launch, wanted.block);
  const Dim3 size = launch.grid.launch.block;
  const std::optional<ThreadId> focus = session.process->focus;
  u64 warp = wanted.warp.value_or(focus ? focus->warp() : 0);
  u64 lane = wanted.lane.value_or(focus ? focus->lane() : 0);
  if (wanted.thread) {
    if (!is_within(*wanted.thread, size)) refuse("the block is {}", text_of(size));
    const u64 thread =
        wanted.thread->x + size.x * (wanted.thread->y + u64{size.y} * wanted.thread->z);
    warp = thread / kWarpSize;
    lane = thread % kWarpSize;
  } else if (!wanted.lane) {
    for (u32 other = 0; !wanted.warp && !resident.has(warp) && other < resident.warps.size();
         ++other)
      warp = other;
    if (resident.has(warp) && (resident.block.warp(warp).groups().live() >> lane) % 2 == 0)
      lane = resident.first_of(warp).lane();
  }
  if (lane >= kWarpSize || warp * kWarpSize + lane >= size.volume())
    refuse("the block has {} threads in {} warps", size.volume(), resident.warps.size());
  session.focus_on(resident.thread(warp, lane));
  show_stop(session, {}, false, false);
}

template <const std::string_view& kWord>
void focus_by(Session& session, const std::string& arguments) {
  if (!arguments.empty()) return move_focus(session, fmt::format("{} {}", kWord, arguments));
  const View view = session.thread();
  session.say("The focus is on {}: warp {}, lane {}, on SM {}.", view.name(), view.id().warp(),
              view.id().lane(), view.resident().block.sm());
}

// What the lanes that are with the view's thread wait for.
std::string state_of(View& view) {
  const Resident& resident = view.resident();
  const exec::Warp& warp = view.warp();
  const exec::LaneGroup& running = warp.groups().running();
  if (view.companions() != 0 && view.companions() != running.lanes)
    return "waits for its other lanes";
  if (const std::string spin =
          warp.watch ? warp.watch->describe(resident.launch.grid.kernel()) : "";
      !spin.empty())
    return "spins at " + spin;
  if (view.is_running()) return "runs";
  const bool is_blocked =
      view.companions() != 0 && ((resident.block.blocked() >> warp.index()) % 2 != 0 ||
                                 running.state == exec::LaneGroup::State::kWaiting);
  std::string state = is_blocked ? "waits " + resident.block.waiting_of(warp).cause
                      : resident.warps[warp.index()].op == nullptr ? "has not started"
                                                                   : "is ready";
  if (const auto timing = resident.timing_of(warp.index());
      timing && (!is_blocked || timing->ahead != 0))
    state = issue_text(view, *timing);
  return state;
}

std::vector<std::string> rows_of(Session& session, const Resident& resident, u32 warp) {
  std::vector<std::string> rows;
  LaneMask left = resident.block.warp(warp).groups().live();
  do {
    View view = session.view_of(resident.thread(warp, std::countr_zero(left) % kWarpSize), 0);
    const std::vector<StackFrame>& frames = view.frames();
    const StackFrame& frame = frames[view.own_level()];
    const std::string place = place_text(view.code(), frame.file, frame.line, frame.op);
    rows.push_back(fmt::format("{:<12} {:<20} {}",
                               view.companions() == 0 ? "" : lanes_text(view.companions()), place,
                               state_of(view)));
    left &= ~view.companions();
  } while (left != 0);
  return rows;
}

// Neighbours that are alike share their rows.
void list_warps_of(Session& session, const Resident& resident) {
  const std::optional<ThreadId> focus = session.process->focus;
  const auto has_focus = [&](u32 warp) {
    return focus && focus->shares_warp_with(resident.thread(warp, 0));
  };
  session.say("Launch {}, block {}, on SM {}", resident.launch.grid.launch.id,
              text_of(resident.block.id()), resident.block.sm());
  std::vector<std::vector<std::string>> rows;
  rows.reserve(resident.warps.size());
  for (u32 warp = 0; warp < resident.warps.size(); ++warp)
    rows.push_back(resident.has(warp) ? rows_of(session, resident, warp)
                                      : std::vector<std::string>{"has finished"});
  for (u32 first = 0, last = 0; first < rows.size(); first = ++last) {
    while (last + 1 < rows.size() && rows[last + 1] == rows[first] && !has_focus(first) &&
           !has_focus(last + 1))
      ++last;
    std::string name =
        first == last ? fmt::format("warp {}", first) : fmt::format("warps {}-{}", first, last);
    for (const std::string& row : rows[first]) {
      const char mark = has_focus(first) && !name.empty() ? '*' : ' ';
      session.say("{} {:<11} {}", mark, std::exchange(name, {}), row);
    }
  }
}

void list_warps(Session& session, const std::string& arguments) {
  const Process& process = session.stopped();
  if (lowercase(arguments) == "all") {
    for (const auto& [id, launch] : process.target.launches) {
      for (const auto& [index, resident] : launch.blocks) list_warps_of(session, resident);
    }
    return;
  }
  const Condition wanted = Condition::parse(arguments);
  const Launch& launch = launch_for(session, wanted.launch);
  list_warps_of(session, block_for(session, launch, wanted.block));
  if (launch.blocks.size() > 1 && arguments.empty())
    session.say("{} more blocks are resident; 'info warps all' lists them.",
                launch.blocks.size() - 1);
}

void list_kernels(Session& session, const std::string& /*arguments*/) {
  const Process& process = session.stopped();
  if (process.target.launches.empty()) session.say("No kernel runs.");
  for (const auto& [id, launch] : process.target.launches) {
    const exec::Launch& shape = launch.grid.launch;
    session.say("{} launch {}: {:.200} <<<{}, {}>>>; resident blocks: {}",
                process.focus && process.focus->launch == id ? '*' : ' ', id,
                function_name(shape.kernel->symbol), text_of(shape.grid), text_of(shape.block),
                launch.blocks.size());
  }
}

constexpr std::string_view kLaunch = "launch";
constexpr std::string_view kBlock = "block";
constexpr std::string_view kThread = "thread";
constexpr std::string_view kWarp = "warp";
constexpr std::string_view kLane = "lane";

const Command kToLaunch{
    kPlaces, kLaunch, "", "[N]", "Moves the focus to another launch that runs", focus_by<kLaunch>};
const Command kToBlock{
    kPlaces,         kBlock, "", "[X,Y,Z]", "Moves it to a resident block; a thread may follow",
    focus_by<kBlock>};
const Command kToThread{kPlaces,
                        kThread,
                        "t",
                        "[X,Y,Z]",
                        "Moves it to a thread of the block, or says where it is",
                        focus_by<kThread>};
const Command kToWarp{kPlaces,        kWarp, "", "[N]", "Moves it to a warp of the block",
                      focus_by<kWarp>};
const Command kToLane{kPlaces, kLane, "", "[N]", "Moves it to a lane of the warp", focus_by<kLane>};
const Command kCuda{kPlaces, "cuda", "", "block X thread Y", "Moves it as in cuda-gdb", move_focus};
const Command kWarps{kPlaces,
                     "info warps",
                     "info w,info threads",
                     "[all|block X]",
                     "Lists warps, their lines and what they wait for",
                     list_warps};
const Command kKernels{kPlaces,     "info kernels", "", "", "Lists the launches that run",
                       list_kernels};

}  // namespace
}  // namespace warpsim::debugger
