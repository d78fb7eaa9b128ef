#include "timing/sm/sub_core.h"

#include <fmt/format.h>

namespace warpsim::timing {
namespace {

const config::Option<std::string> kScheduler{"sm.warp_scheduler", "oldest_block",
                                             "Which ready warp a sub-core issues",
                                             config::Policy<WarpScheduler>::names};
const config::Option<Cycles> kThrottleLimit{
    "sm.throttle_limit",
    "50000",
    {1, 4e9},
    "Cycles for which a scheduler may decline while its SM issues nothing, before the run fails"};

const Counter kDeclined{"scheduler.declined_cycles", "sub-core cycles",
                        "A warp could have issued, but the warp scheduler chose none"};

}  // namespace

SubCore::SubCore(SmSite& site, u32 index)
    : registers(site.config),
      scheduler_(site.config[kScheduler], {site.config, {site, index}}),
      view_{site, index},
      throttle_limit_(site.config[kThrottleLimit]) {}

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

void SubCore::decline(Cycle now, u32 answer, SlotMask eligible) {
  if (answer != kNoWarp) {
    scheduler_.blame(fmt::format("picked slot {}, whose warp cannot issue; the eligible were {:#b}",
                                 answer, eligible));
  }
  next_ = now + Cycles{1};
  view_.sm.count(kDeclined, view_.warp(std::countr_zero(eligible)).grid);
  if (declined_ == Cycles{}) issued_at_look_ = view_.sm.warps->instructions_issued();
  declined_ = declined_ + Cycles{1};
  if (declined_ <= throttle_limit_) return;
  if (issued_at_look_ == view_.sm.warps->instructions_issued()) {
    scheduler_.blame(
        fmt::format("declined for more than {} cycles in which SM {} issued nothing; if that is "
                    "meant, raise {}",
                    throttle_limit_.count, view_.sm.index, kThrottleLimit.name));
  }
  declined_ = {};
}

}  // namespace warpsim::timing
