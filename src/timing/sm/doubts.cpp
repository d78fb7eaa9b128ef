#include "timing/sm/doubts.h"

#include "timing/memory/sectors.h"

namespace warpsim::timing {
namespace {

const Counter kHostSectors{"uncertain.host_sectors", "sectors",
                           "Accessed in pinned or managed memory, and timed as device memory"};
// In the order of exec::Doubt.
const Counter kInstructions[] = {
    {"uncertain.ignored_hints", "warp instructions", "With a cache hint that the model ignores"},
    {"uncertain.spills", "warp instructions",
     "Loads and stores of spilled registers, whose places are estimated"},
    {"uncertain.texture_fetches", "warp instructions", "Went through the texture unit"}};

}  // namespace

void count_doubt(Counts& counts, exec::Doubt doubt) {
  ++counts[kInstructions[static_cast<std::size_t>(doubt) - 1]];
}

void count_host_access(Counts& counts, std::span<const exec::LineAccess> lines) {
  for (const exec::LineAccess& line : lines) counts[kHostSectors] += count_of(line.sectors);
}

}  // namespace warpsim::timing
