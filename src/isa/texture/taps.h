// The texels that a warp's fetch reads. They are located, then read, then filtered.
#pragma once

#include <span>

#include "isa/texture/texels.h"

namespace warpsim::isa {

// Positions, levels and weights have eight bits of fraction.
constexpr u32 kWholeWeight = 256;

using WarpTexels = std::array<Lanes<u32>, 4>;

// One texel for each of some lanes.
struct Tap {
  LaneMask lanes;   // If there are none, it has no addresses and no words.
  LaneMask inside;  // The others get the border.
  Lanes<u64> addresses;
  Lanes<u32> weights;  // 0 outside `lanes`; set only where the fetch filters
  WarpTexels words;    // as they are in memory
};

// Four for each plane that is weighed: two levels, each with two slices.
constexpr u32 kMostTaps = 16;

}  // namespace warpsim::isa
