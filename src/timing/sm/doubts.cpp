#include "timing/sm/doubts.h"

namespace warpsim::timing {
namespace {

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

}  // namespace warpsim::timing
