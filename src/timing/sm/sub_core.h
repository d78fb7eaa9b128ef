// A quarter of an SM. It knows when each of its warps is ready and for which pipe, and in each
// cycle lets its warp scheduler choose one to issue. It works only in cycles in which that can
// succeed.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "timing/engine/host_prefetch.h"
#include "timing/sm/execution_pipes.h"
#include "timing/sm/register_file.h"
#include "timing/warp_scheduler.h"

namespace warpsim::timing {

class SubCore {
 public:
  struct Choice {
    u32 slot;
    Cycles pipe_was_busy;  // for how much of the time since the warp became ready
  };

  SubCore(SmSite& site, u32 index);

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
    wanted_by_[static_cast<u32>(pipe)] |= bit;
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
    pipes_.for_each_busy(now, [&](u32 pipe, bool is_busy, Cycle free_at) {
      const SlotMask held = is_busy ? ready_ & wanted_by_[pipe] : 0;
      eligible &= ~held;
      pipe_frees = std::min(pipe_frees, held != 0 ? free_at : kNever);
    });
    next_ = std::min(pipe_frees, std::min(first_far_, next_on_wheel(now)));
    if (eligible == 0) return std::nullopt;

    const u32 slot = scheduler_->pick(eligible);
    if (slot >= kMostSlots || (eligible >> slot) % 2 == 0) [[unlikely]] {
      decline(now, slot, eligible);
      return std::nullopt;
    }
    const SlotMask bit = SlotMask{1} << slot;
    const Pipe pipe = pipe_of_[slot];
    ready_ ^= bit;
    wanted_by_[static_cast<u32>(pipe)] ^= bit;
    if (eligible != bit) next_ = now + Cycles{1};
    return Choice{slot, pipes_.booked(pipe) - busy_when_ready_[slot]};
  }

  // No warp can issue arithmetic until then. Only the pipes that are wanted are told, to save time.
  void hold_arithmetic(Cycle now, Cycle until) {
    for (u32 pipe = 0; pipe <= static_cast<u32>(Pipe::kTensor); ++pipe) {
      if (wanted_by_[pipe] != 0) pipes_.occupy(static_cast<Pipe>(pipe), now, until);
    }
  }

  [[nodiscard]] Cycle next() const { return next_; }
  ExecutionPipes& pipes() { return pipes_; }

  // It leaves out the entries of the slots that are not in use.
  void host_prefetch_state() const {
    const auto* first = reinterpret_cast<const std::byte*>(this);
    const Cycles* end = busy_when_ready_.data() + std::bit_width(occupied_);
    host_prefetch(first, reinterpret_cast<const std::byte*>(end) - first);
  }

  RegisterFile registers;

 private:
  static constexpr u64 kWheelSize = 64;
  static constexpr s64 kWheel = kWheelSize;

  void collect_ready(Cycle now) {
    const u64 position = static_cast<u64>(now.number) % kWheelSize;
    SlotMask woken = std::exchange(wheel_[position], 0);
    wheel_used_ &= ~(u64{1} << position);
    if (first_far_ <= now) woken |= collect_far(now);
    ready_ |= woken;
    for (const u32 slot : exec::SetBits(woken))
      busy_when_ready_[slot] = pipes_.busy_until(pipe_of_[slot], now);
  }

  [[nodiscard]] Cycle next_on_wheel(Cycle now) const {
    const u64 ahead = std::rotr(wheel_used_, static_cast<int>(now.number & (kWheel - 1)));
    return ahead == 0 ? kNever : now + Cycles{std::countr_zero(ahead)};
  }

  SlotMask collect_far(Cycle now);
  // The scheduler has answered with something that is not an eligible warp.
  void decline(Cycle now, u32 answer, SlotMask eligible);

  Cycle next_ = kNever;
  SlotMask ready_ = 0;
  SlotMask occupied_ = 0;
  config::Chosen<WarpScheduler> scheduler_;

  // Warps that become ready soon are on a timing wheel, by cycle. The others are in a list.
  u64 wheel_used_ = 0;
  SlotMask far_ = 0;
  Cycle first_far_ = kNever;
  std::array<SlotMask, kWheelSize> wheel_{};

  std::array<SlotMask, kPipeCount> wanted_by_{};
  ExecutionPipes pipes_;

  std::array<Pipe, kMostSlots> pipe_of_{};
  std::array<Cycles, kMostSlots> busy_when_ready_{};
  std::array<Cycle, kMostSlots> far_at_{};

  SubCoreView view_;
  Cycles throttle_limit_;
  Cycles declined_;               // since the last look at whether the SM gets on
  u64 issued_at_look_ = ~u64{0};  // by the SM, at that look
};

}  // namespace warpsim::timing
