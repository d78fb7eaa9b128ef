// What a warp's access touches: the sectors after coalescing, and the passes over the banks.
#pragma once

#include <vector>

#include "exec/trace.h"

namespace warpsim::exec {

enum class Merging : u8 {
  kLines,     // lanes in one line go together
  kDistinct,  // as atomics do: lanes on the same bytes go one after the other
};

// Appends an entry for each line that the lanes touch, `bytes` each, at `physical` addresses.
void coalesce(const Lanes<u64>& physical, LaneMask lanes, u32 bytes, Merging merging,
              std::vector<LineAccess>& lines);

// The same for one range of addresses.
void coalesce_range(u64 physical, u32 bytes, std::vector<LineAccess>& lines);

// Passes over 32 banks of 4 bytes. With Merging::kLines, lanes on the same word share a pass.
u32 bank_passes(const Lanes<u32>& offsets, LaneMask lanes, u32 bytes, Merging merging);

}  // namespace warpsim::exec
