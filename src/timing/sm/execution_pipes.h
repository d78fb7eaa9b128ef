// Which of a sub-core's execution pipes are busy, and until when.
#pragma once

#include <algorithm>
#include <array>

#include "exec/lanes.h"
#include "timing/pipe.h"

namespace warpsim::timing {

class ExecutionPipes {
 public:
  // Keeps a pipe from other warps until `until`, after the issue in `now`.
  void occupy(Pipe pipe, Cycle now, Cycle until) {
    const auto index = static_cast<u32>(pipe);
    const Cycle from = std::max(now + Cycles{1}, free_at_[index]);
    if (until <= from) return;
    booked_[index] = booked_[index] + (until - from);
    free_at_[index] = until;
    maybe_busy_ |= 1U << index;
  }

  // Calls `visit(index, is_busy, free_at)` for each pipe that may be busy in `now`.
  template <class Visit>
  void for_each_busy(Cycle now, Visit visit) {
    for (const u32 index : exec::SetBits(maybe_busy_)) {
      const bool is_busy = free_at_[index] > now;
      maybe_busy_ ^= is_busy ? 0 : 1U << index;
      visit(index, is_busy, free_at_[index]);
    }
  }

  // For how many cycles the pipe has been busy in all, up to `now`.
  [[nodiscard]] Cycles busy_until(Pipe pipe, Cycle now) const {
    const auto index = static_cast<u32>(pipe);
    return booked_[index] - std::max(free_at_[index] - now, Cycles{});
  }
  // The same, with the cycles that are booked ahead.
  [[nodiscard]] Cycles booked(Pipe pipe) const { return booked_[static_cast<u32>(pipe)]; }

 private:
  u32 maybe_busy_ = 0;  // a bit for each pipe
  std::array<Cycle, kPipeCount> free_at_{};
  std::array<Cycles, kPipeCount> booked_{};
};

}  // namespace warpsim::timing
