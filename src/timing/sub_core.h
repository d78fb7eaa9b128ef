// A quarter of an SM: it knows when each of its warps is ready and for which pipe, and picks one
// to issue each cycle. It works only in cycles in which that can succeed.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "exec/lanes.h"
#include "timing/host_cache.h"
#include "timing/program.h"
#include "timing/warp_scheduler.h"

namespace warpsim::timing {

class SubCore {
 public:
  struct Choice {
    u32 slot;
    Cycles pipe_was_busy;  // for how much of the time since the warp became ready
  };

  explicit SubCore(const config::Config& config);

  [[nodiscard]] SlotMask occupied() const { return occupied_; }
  void add_warp(u32 slot) {
    occupied_ |= SlotMask{1} << slot;
    scheduler_->on_launch(slot);
  }
  void remove_warp(u32 slot) { occupied_ &= ~(SlotMask{1} << slot); }

  // The warp can issue to `pipe` from `at` on, which is after `now`.
  void wake(u32 slot, Pipe pipe, Cycle at, Cycle now) {
    const SlotMask bit = SlotMask{1} << slot;
    pipe_of_[slot] = pipe;
    wanted_by_[index(pipe)] |= bit;
    next_ = std::min(next_, at);
    if ((at - now).count < kWheel) {
      wheel_[at.number & (kWheel - 1)] |= bit;
      wheel_used_ |= u64{1} << (at.number & (kWheel - 1));
    } else {
      far_ |= bit;
      far_at_[slot] = at;
      first_far_ = std::min(first_far_, at);
    }
  }

  // Call it in every cycle that next() names.
  std::optional<Choice> choose(Cycle now) {
    collect_ready(now);
    SlotMask eligible = ready_;
    Cycle pipe_frees = kNever;
    for (const u32 pipe : exec::SetBits(busy_pipes_)) {
      const bool is_busy = free_at_[pipe] > now;
      const SlotMask held = is_busy ? ready_ & wanted_by_[pipe] : 0;
      busy_pipes_ ^= is_busy ? 0 : 1U << pipe;
      eligible &= ~held;
      pipe_frees = std::min(pipe_frees, held != 0 ? free_at_[pipe] : kNever);
    }
    next_ = std::min(pipe_frees, std::min(first_far_, next_on_wheel(now)));
    if (eligible == 0) return std::nullopt;

    const u32 slot = scheduler_->pick(eligible);
    const SlotMask bit = SlotMask{1} << slot;
    const u32 pipe = index(pipe_of_[slot]);
    ready_ ^= bit;
    wanted_by_[pipe] ^= bit;
    if (eligible != bit) next_ = now + Cycles{1};
    return Choice{slot, busy_total_[pipe] - busy_when_ready_[slot]};
  }

  // Keeps a pipe from other warps until `until`, after the issue in `now`.
  void occupy(Pipe pipe, Cycle now, Cycle until) {
    const Cycle from = std::max(now + Cycles{1}, free_at_[index(pipe)]);
    if (until <= from) return;
    busy_total_[index(pipe)] = busy_total_[index(pipe)] + (until - from);
    free_at_[index(pipe)] = until;
    busy_pipes_ |= 1U << index(pipe);
  }

  [[nodiscard]] Cycle next() const { return next_; }

  // For the host's caches: all but the entries of slots that are not in use.
  void warm_up() const {
    const auto* first = reinterpret_cast<const std::byte*>(this);
    const Cycles* end = busy_when_ready_.data() + std::bit_width(occupied_);
    warm(first, reinterpret_cast<const std::byte*>(end) - first);
  }

 private:
  static constexpr u64 kWheelSize = 64;
  static constexpr s64 kWheel = kWheelSize;

  static u32 index(Pipe pipe) { return static_cast<u32>(pipe); }

  void collect_ready(Cycle now) {
    const u64 position = static_cast<u64>(now.number) % kWheelSize;
    SlotMask woken = std::exchange(wheel_[position], 0);
    wheel_used_ &= ~(u64{1} << position);
    if (first_far_ <= now) woken |= collect_far(now);
    ready_ |= woken;
    for (const u32 slot : exec::SetBits(woken)) {
      const u32 pipe = index(pipe_of_[slot]);
      busy_when_ready_[slot] = busy_total_[pipe] - std::max(free_at_[pipe] - now, Cycles{});
    }
  }

  [[nodiscard]] Cycle next_on_wheel(Cycle now) const {
    const u64 ahead = std::rotr(wheel_used_, static_cast<int>(now.number & (kWheel - 1)));
    return ahead == 0 ? kNever : now + Cycles{std::countr_zero(ahead)};
  }

  SlotMask collect_far(Cycle now);

  Cycle next_ = kNever;
  SlotMask ready_ = 0;
  SlotMask occupied_ = 0;
  u32 busy_pipes_ = 0;
  std::unique_ptr<WarpScheduler> scheduler_;

  // Warps that become ready soon are on a wheel, by cycle; the others are in a list.
  u64 wheel_used_ = 0;
  SlotMask far_ = 0;
  Cycle first_far_ = kNever;
  std::array<SlotMask, kWheelSize> wheel_{};

  std::array<SlotMask, kPipeCount> wanted_by_{};
  std::array<Cycle, kPipeCount> free_at_{};
  std::array<Cycles, kPipeCount> busy_total_{};  // with what is already booked

  std::array<Pipe, kMostSlots> pipe_of_{};
  std::array<Cycles, kMostSlots> busy_when_ready_{};
  std::array<Cycle, kMostSlots> far_at_{};
};

}  // namespace warpsim::timing
