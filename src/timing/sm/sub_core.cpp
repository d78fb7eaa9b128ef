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
    : scheduler_(site.config[kScheduler], {site.config, {site, index}}),
      view_{site, index},
      throttle_limit_(site.config[kThrottleLimit]) {
  due_.fill(kAsleep);
}

void SubCore::begin_epoch(Cycle now) {
  const auto move = [shift = (now - epoch_).count](Moment& moment) {
    if (moment != kAsleep) moment = static_cast<Moment>(std::max<s64>(moment - shift, 0));
  };
  std::ranges::for_each(due_, move);
  std::ranges::for_each(free_at_, move);
  if (next_ == epoch_ + Cycles{kAsleep}) next_ = now + Cycles{kAsleep};
  epoch_ = now;
}

Cycle SubCore::next_event(Cycle end) const {
  if (next_ == epoch_ + Cycles{kAsleep}) return kNever;
  if (next_ == end || contested_ == end) return end;
  const Moment from = moment_of(end);
  Moment next = kAsleep;
  for_each_group([&](std::size_t first) {
    for_each_in_group([&](std::size_t i) {
      const Moment due = due_[first + i];
      const auto ready = static_cast<Moment>(due - held_[first + i]);
      next = std::min(next, due == kAsleep || ready < from ? due : ready);
    });
  });
  return epoch_ + Cycles{next};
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
