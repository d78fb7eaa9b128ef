#include "timing/stall.h"

namespace warpsim::timing {
namespace {

constexpr std::string_view kUnit = "warp cycles";

const Counter kCounters[kStallCount] = {
    {"stall.dependency", kUnit, "Waiting for the result of arithmetic",
     "smsp__warps_issue_stalled_wait.sum"},
    {"stall.shared_memory", kUnit,
     "Waiting for shared or constant memory, a shuffle or a special register",
     "smsp__warps_issue_stalled_short_scoreboard.sum"},
    {"stall.global_memory", kUnit, "Waiting for a global or local load, or an atomic",
     "smsp__warps_issue_stalled_long_scoreboard.sum"},
    {"stall.branch", kUnit, "Waiting for a branch to resolve",
     "smsp__warps_issue_stalled_branch_resolving.sum"},
    {"stall.barrier", kUnit, "Waiting at a barrier", "smsp__warps_issue_stalled_barrier.sum"},
    {"stall.fence", kUnit, "Waiting for its writes to take effect",
     "smsp__warps_issue_stalled_membar.sum"},
    {"stall.sleep", kUnit, "Sleeping", "smsp__warps_issue_stalled_sleeping.sum"},
    {"stall.fetch", kUnit, "Waiting for its instructions",
     "smsp__warps_issue_stalled_no_instruction.sum"},
    {"stall.pipe_busy", kUnit, "Ready, but its arithmetic pipe was taken",
     "smsp__warps_issue_stalled_math_pipe_throttle.sum"},
    {"stall.memory_queue", kUnit, "Ready, but the way to memory was full",
     "smsp__warps_issue_stalled_mio_throttle.sum"},
    {"stall.not_selected", kUnit, "Ready, but another warp issued",
     "smsp__warps_issue_stalled_not_selected.sum"},
    {"stall.drain", kUnit, "Finished, but for accesses that were still under way",
     "smsp__warps_issue_stalled_drain.sum"}};

}  // namespace

const Counter& counter_of(Stall stall) { return kCounters[static_cast<std::size_t>(stall)]; }

}  // namespace warpsim::timing
