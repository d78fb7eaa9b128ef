// Arithmetic on a mask of a line's four sectors.
#pragma once

#include <bit>

#include "timing/events.h"

namespace warpsim::timing {

inline u32 count_of(u8 sectors) { return std::popcount(sectors); }

// Widens each sector to its aligned group of `size` sectors.
inline u8 widened(u8 sectors, u32 size) {
  if (size >= 2) sectors |= (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1;
  return size == 4 ? exec::kAllSectors : sectors;
}

// What an access to the sectors `wanted` finds. `line` is null if its tag is not in the cache.
template <class Line>
CacheOutcome outcome_of(u8 wanted, const Line* line) {
  if (line == nullptr) return CacheOutcome::kLineMiss;
  if ((wanted & ~line->valid) != 0) return CacheOutcome::kSectorMiss;
  return (wanted & line->pending) != 0 ? CacheOutcome::kPendingHit : CacheOutcome::kHit;
}

}  // namespace warpsim::timing
