#include "timing/sub_core.h"

namespace warpsim::timing {
namespace {

const config::Option<std::string> kScheduler{"sm.warp_scheduler", "greedy_oldest",
                                             "Which ready warp a sub-core issues",
                                             config::Policy<WarpScheduler>::names};

}  // namespace

SubCore::SubCore(const config::Config& config)
    : scheduler_(config::Policy<WarpScheduler>::make(config[kScheduler], {config})) {}

SlotMask SubCore::collect_far(Cycle now) {
  SlotMask due = 0;
  first_far_ = kNever;
  for (const u32 slot : exec::SetBits(far_)) {
    if (far_at_[slot] <= now) {
      due |= SlotMask{1} << slot;
    } else {
      first_far_ = std::min(first_far_, far_at_[slot]);
    }
  }
  far_ &= ~due;
  return due;
}

}  // namespace warpsim::timing
