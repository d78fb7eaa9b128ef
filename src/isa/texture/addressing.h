// From a warp's coordinates to the addresses and weights of its texels.
#pragma once

#include "isa/texture/sampling.h"
#include "isa/texture/taps.h"

namespace warpsim::isa {

enum class Pattern : u8 {
  kSingle,    // one texel
  kSquare,    // the four that linear filtering would weigh, by rows
  kWeighted,  // those of them that have any weight, for each slice and level
};

// Lanes that read the same levels.
struct Selection {
  Pattern pattern;
  LaneMask lanes;
  u32 level = 0;
  const u32* fine_levels = nullptr;  // in 256ths, if the next level is blended in
};

// Returns the taps that it has set, of the kMostTaps at `taps`.
std::span<Tap> locate_taps(exec::Simd simd, const Sampling& sampling, const Selection& selection,
                           Tap* taps);

}  // namespace warpsim::isa
