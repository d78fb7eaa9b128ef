// Loose round robin (LRR): the next warp that can issue, after the one that issued last.
#include <bit>

#include "timing/warp_scheduler.h"

namespace warpsim::timing {
namespace {

class RoundRobin : public WarpScheduler {
 public:
  explicit RoundRobin(const Setup& /*setup*/) {}

  u32 pick(SlotMask eligible) override {
    const u32 slot =
        (next_ + std::countr_zero(std::rotr(eligible, static_cast<int>(next_)))) % kMostSlots;
    next_ = slot + 1;
    return slot;
  }

 private:
  u32 next_ = 0;
};

const config::Policy<WarpScheduler> kPolicy{"round_robin", std::type_identity<RoundRobin>()};

}  // namespace
}  // namespace warpsim::timing
