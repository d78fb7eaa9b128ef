// Greedy-then-oldest (GTO) and its mirror image. Each stays on one warp while that can issue, and
// then takes the oldest or the youngest that can.
// An H100 favours its older warps (calibrate/scheduler.cu); Huerta et al. (MICRO 2025) found
// the youngest favoured on Ampere.
#include <array>
#include <limits>

#include "exec/lanes.h"
#include "timing/warp_scheduler.h"

namespace warpsim::timing {
namespace {

template <s64 kStep>
class Greedy : public WarpScheduler {
 public:
  explicit Greedy(const Setup& /*setup*/) {}

  void on_launch(u32 slot) override {
    launches_ += kStep;
    ranks_[slot] = launches_ * kMostSlots + slot;
  }

  u32 pick(SlotMask eligible) override {
    if ((eligible >> last_) % 2 != 0) return last_;
    s64 best = std::numeric_limits<s64>::max();
    for (const u32 slot : exec::SetBits(eligible)) best = std::min(best, ranks_[slot]);
    return last_ = static_cast<u64>(best) % kMostSlots;
  }

 private:
  std::array<s64, kMostSlots> ranks_{};  // the lowest wins; its low bits are the slot
  s64 launches_ = 0;
  u32 last_ = 0;
};

const config::Policy<WarpScheduler> kOldest{"greedy_oldest", std::type_identity<Greedy<1>>()};
const config::Policy<WarpScheduler> kYoungest{"greedy_youngest", std::type_identity<Greedy<-1>>()};

}  // namespace
}  // namespace warpsim::timing
