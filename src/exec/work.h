// Cheap measures of what blocks have done, for a Survey.
#pragma once

#include "exec/lanes.h"

namespace warpsim::exec {

struct Context;

// When and where a block would run.
struct Seat {
  u32 wave = 0;
  u32 side = 0;  // 0 or 1, by its SM's partition of L2
};

struct Work {
  Work& operator+=(const Work& other);

  u64 instructions = 0;  // of the PTX, by warps
  u64 sectors = 0;       // of global memory, over the accesses
  u64 conflicts = 0;     // roughly, the extra passes over the banks of shared memory
  u64 collisions = 0;    // roughly, the lanes of global atomics that share another's sector
  u64 longest_warp = 0;  // in the cycles of functional mode
};

// These come before an access, and only if the grid has a survey.
void survey_range(Context& context, u64 address, u32 bytes, bool writes);
void survey_lanes(Context& context, const Lanes<u64>& addresses, LaneMask lanes, u32 bytes,
                  bool writes);
void survey_collisions(Context& context, const Lanes<u64>& addresses, LaneMask lanes);
void survey_banks(Context& context, const Lanes<u32>& offsets, LaneMask lanes, bool updates);

}  // namespace warpsim::exec
