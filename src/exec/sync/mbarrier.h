// A barrier in 8 bytes of shared memory, which counts arrivals and bytes.
#pragma once

#include "base/types.h"

namespace warpsim::exec {

struct Mbarrier {
  static constexpr u32 kMostArrivals = (1 << 20) - 1;

  struct Change {
    s32 arrivals = 0;
    u32 drops = 0;  // of the arrivals, those that later phases no longer expect
    s32 bytes = 0;  // more that it expects, or with a minus that have come
  };

  // Returns whether that ended the phase.
  bool apply(const Change& change) {
    bytes += change.bytes;
    expected -= change.drops;
    pending -= change.arrivals;
    if (pending != 0 || bytes != 0) return false;
    pending = expected;
    phase ^= 1;
    return true;
  }

  u64 expected : 20;
  u64 pending : 21;
  s64 bytes : 22;
  u64 phase : 1;
};

}  // namespace warpsim::exec
