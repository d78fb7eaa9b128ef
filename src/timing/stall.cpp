#include "timing/stall.h"

namespace warpsim::timing {
namespace {

constexpr std::string_view kUnit = "warp cycles";

const Counter kCounters[kStallCount] = {
    {"stall.dependency", kUnit, "Waiting for the result of arithmetic"},
    {"stall.shared_memory", kUnit,
     "Waiting for shared or constant memory, a shuffle or a special register"},
    {"stall.global_memory", kUnit, "Waiting for a global or local load, or an atomic"},
    {"stall.branch", kUnit, "Waiting for a branch to resolve"},
    {"stall.barrier", kUnit, "Waiting at a barrier"},
    {"stall.fence", kUnit, "Waiting for its writes to take effect"},
    {"stall.sleep", kUnit, "Sleeping"},
    {"stall.pipe_busy", kUnit, "Ready, but its arithmetic pipe was taken"},
    {"stall.memory_queue", kUnit, "Ready, but the way to memory was full"},
    {"stall.not_selected", kUnit, "Ready, but another warp issued"},
    {"stall.drain", kUnit, "Finished, but for accesses that were still under way"}};

}  // namespace

const Counter& counter_of(Stall stall) { return kCounters[static_cast<std::size_t>(stall)]; }

}  // namespace warpsim::timing
