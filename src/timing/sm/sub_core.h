// A quarter of an SM. It knows when each of its warps is ready and for which pipe, and in each
// cycle lets its warp scheduler choose one to issue. It works only in cycles in which that can
// succeed.
//
// The warps are the lanes of a vector, so that no loop depends on how many are ready.
#pragma once

#include <array>
#include <bit>
#include <limits>

#include "base/host_prefetch.h"
#include "timing/engine/sixteen_lanes.h"
#include "timing/sm/register_file.h"
#include "timing/warp_scheduler.h"

namespace warpsim::timing {

class alignas(64) SubCore {
 public:
  SubCore(SmSite& site, u32 index);

  [[nodiscard]] SlotMask occupied() const { return occupied_; }
  void add_warp(u32 slot) {
    occupied_ |= SlotMask{1} << slot;
    groups_ = std::max(groups_, slot / kGroup + 1);
    scheduler_->on_launch(slot);
  }
  void remove_warp(u32 slot) { occupied_ &= ~(SlotMask{1} << slot); }

  // Call it before each stretch of cycles.
  void skip_to(Cycle now) {
    if (now - epoch_ > kLongestEpoch) [[unlikely]]
      begin_epoch(now);
  }

  // The warp can issue to `pipe` from `at` on, which is after the present cycle.
  void wake(u32 slot, Pipe pipe, Cycle at) {
    const Moment ready = moment_of(at);
    const Moment due = std::max(ready, free_at_[static_cast<u32>(pipe)]);
    due_[slot] = due;
    held_[slot] = due - ready;
    pipe_of_[slot] = bit_of(pipe);
    next_.number = std::min(+next_.number, epoch_.number + due);
  }

  // Call it in every cycle that next() names. Returns the slot of the warp that is to issue, or
  // kNoWarp. After a slot, the caller must call occupy(), and wake the warp for its next issue.
  u32 choose(Cycle now) {
    SlotMask eligible = 0;
    for_each_group([&](u32 first) {
      eligible |= SlotMask{lanes_below(&due_[first], moment_of(now) + 1)} << first;
    });
    const u32 slot = scheduler_->pick(eligible);
    if (slot >= kMostSlots || (eligible >> slot) % 2 == 0) [[unlikely]] {
      decline(now, slot, eligible);
      return kNoWarp;
    }
    due_[slot] = kAsleep;
    contested_ = now + Cycles{(eligible & (eligible - 1)) != 0 ? 1 : 0};
    return slot;
  }

  [[nodiscard]] Cycle free_at(Pipe pipe) const {
    return epoch_ + Cycles{free_at_[static_cast<u32>(pipe)]};
  }
  // For how much of the time since the warp became ready its pipe was busy.
  [[nodiscard]] Cycles pipe_was_busy(u32 slot) const { return {held_[slot]}; }

  // Keeps a pipe from the other warps until `until`, after the issue in `now`.
  void occupy(Pipe pipe, Cycle now, Cycle until) {
    Moment& free_at = free_at_[static_cast<u32>(pipe)];
    free_at = std::max(free_at, moment_of(until));
    hold(now, until, [bit = bit_of(pipe)](u32 wanted) { return wanted == bit; });
  }

  // No warp can issue arithmetic until then. Only the pipes that are wanted stay busy.
  void hold_arithmetic(Cycle now, Cycle until) {
    constexpr u32 kArithmetic = static_cast<u32>(Pipe::kTensor) + 1;
    u32 wanted = 0;
    for_each_group([&](u32 first) {
      for_each_in_group(
          [&](u32 i) { wanted |= pipe_of_[first + i] & all_if(due_[first + i] != kAsleep); });
    });
    const Moment end = moment_of(until);
#pragma GCC unroll 1
    for (u32 pipe = 0; pipe < kArithmetic; ++pipe)
      free_at_[pipe] = std::max(free_at_[pipe], end & all_if((wanted & exec::kLaneBit[pipe]) != 0));
    hold(now, until, [](u32 pipe) { return static_cast<s32>(pipe) < 1 << kArithmetic; });
  }

  // When a warp can issue next. If none is awake, it is beyond every stretch.
  [[nodiscard]] Cycle next() const { return next_; }
  // After a stretch that ended at `end`: when a warp next becomes ready or may issue, or kNever.
  [[nodiscard]] Cycle next_event(Cycle end) const;

  void host_prefetch_state() const {
    host_prefetch(this);
    host_prefetch(&scheduler_);
    host_prefetch(&due_);
    host_prefetch(&held_);
    host_prefetch(&pipe_of_);
  }

  void host_prefetch_scheduler() const {
    constexpr std::size_t kUsualBytes = 128;
    host_prefetch(reinterpret_cast<const std::byte*>(scheduler_.operator->()), kUsualBytes);
  }

  RegisterFile registers;

 private:
  // A cycle, counted from `epoch_`. No wait comes near the limit.
  using Moment = s32;
  static constexpr Moment kAsleep = std::numeric_limits<Moment>::max();
  static constexpr Cycles kLongestEpoch{1 << 28};
  static constexpr u32 kGroup = 16;  // slots; NVIDIA's GPUs have one group

  static u32 bit_of(Pipe pipe) { return 1U << static_cast<u32>(pipe); }
  static s32 all_if(bool condition) { return condition ? -1 : 0; }
  [[nodiscard]] Moment moment_of(Cycle cycle) const {
    return static_cast<Moment>((cycle - epoch_).count);
  }

  template <class Visit>
  void for_each_group(Visit visit) const {
    visit(0);
    if (groups_ == 1) [[likely]]
      return;
    for (u32 group = 1; group < groups_; ++group) visit(group * kGroup);
  }
  template <class Visit>
  static void for_each_in_group(Visit visit) {
    // Unrolled early, the loop would not be vectorised.
#pragma GCC unroll 4
    for (u32 i = 0; i < kGroup; ++i) visit(i);
  }

  // The warps whose pipe `is_held` cannot issue until then, and none can again in `now`.
  template <class IsHeld>
  void hold(Cycle now, Cycle until, IsHeld is_held) {
    const Moment from = moment_of(now) + 1;
    const Moment end = moment_of(until);
    Moment first_due = kAsleep;
    for_each_group([&](std::size_t first) {
      for_each_in_group([&](std::size_t i) {
        const Moment start = std::max<s32>(+due_[first + i], +from);
        const Moment due = std::max<s32>(+start, end & all_if(is_held(pipe_of_[first + i])));
        due_[first + i] = due;
        held_[first + i] += due - start;
        first_due = std::min<s32>(+first_due, +due);
      });
    });
    next_ = epoch_ + Cycles{first_due};
  }

  void begin_epoch(Cycle now);
  // The scheduler has answered with something that is not an eligible warp.
  void decline(Cycle now, u32 answer, SlotMask eligible);

  Cycle next_{kAsleep};
  Cycle contested_;  // the cycle after the last issue, if other warps could have had that
  Cycle epoch_;
  u32 groups_ = 1;
  alignas(32) std::array<Moment, kPipeCount> free_at_{};
  config::Chosen<WarpScheduler> scheduler_;
  SlotMask occupied_ = 0;

  // By slot.
  alignas(64) std::array<Moment, kMostSlots> due_;  // when the warp is ready and its pipe free
  std::array<u32, kMostSlots> held_{};              // by its pipe, in cycles
  std::array<u32, kMostSlots> pipe_of_{};           // as a bit

  SubCoreView view_;
  Cycles throttle_limit_;
  Cycles declined_;               // since the last look at whether the SM gets on
  u64 issued_at_look_ = ~u64{0};  // by the SM, at that look
};

}  // namespace warpsim::timing
