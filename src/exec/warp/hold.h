// Races that hardware always decides one way.
//
// Resident warps start within moments of each other, and a global load takes hundreds of cycles. So
// on hardware all of them have made their first loads before any can store what it computed from
// one. Programs with races rely on that: many warps do `x += y`, or a product is written over its
// input. Here a warp would run on alone, so it is held:
//
// - before it writes to an allocation that its block has read,
// - where it waits for a global load after using shared memory, and
// - before it stores to shared memory well after reading some behind a barrier. Warps leave a
//   barrier together, so on hardware the others have made their first reads by then.
//
// In timing mode a held micro-op runs in the cycle in which it issues. In functional mode the other
// warps of the block first come as far, and for a grid's first write those of all resident blocks.
// A hold only changes the order of warps, so it cannot harm a program that has no race.
#pragma once

#include <algorithm>
#include <utility>

#include "base/types.h"

namespace warpsim::exec {

// While a warp is held, the others stop before their next global write, or else when they have
// executed this many instructions and are surely later than it.
using Horizon = u64;
constexpr Horizon kNoHorizon = ~Horizon{0};

constexpr Horizon horizon_after(u64 executed) { return 2 * executed + 256; }

// Whether a warp can be held.
class Holding {
 public:
  // At the start and at a barrier, where the warps are in step.
  void renew() { *this = {}; }
  void note_load() { has_news_ = true; }

  // Warps drift apart on hardware too, so only the first few writes count, and a loop's first wait.
  bool holds_at_wait(u32 op) {
    return op >= std::exchange(next_wait_, std::max(next_wait_, op + 1));
  }
  [[nodiscard]] bool is_possible() const { return has_news_ && chances_ != 0; }
  void take() {
    has_news_ = false;
    --chances_;
  }

 private:
  bool has_news_ = true;  // it has loaded since its last hold
  u8 chances_ = 4;
  u32 next_wait_ = 0;
};

}  // namespace warpsim::exec
