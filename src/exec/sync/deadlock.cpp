// What a block that cannot go on tells the user.
#include <algorithm>

#include "base/text.h"
#include "exec/block.h"

namespace warpsim::exec {

Block::Waiting Block::waiting_of(const Warp& warp) const {
  const u32 op = warp.next_op();
  if (is_suspended(warp)) {
    return {op, grid_->kernel().ops[op].flow == Flow::kBarrier
                    ? "for the other blocks of its cluster"
                    : "for arrivals or bytes that have not come"};
  }
  const auto* barrier = std::ranges::find_if(
      barriers_, [&](const Barrier& each) { return (each.waiting >> warp.index()) % 2 != 0; });
  if (barrier == barriers_.end()) return {op, "for its other lanes"};
  return {op - 1, fmt::format("on barrier {}, which {} warps have reached of the {} that it needs",
                              barrier - barriers_.begin(), barrier->arrived_warps,
                              barrier->expected_warps != 0 ? barrier->expected_warps
                                                           : std::popcount(live_))};
}

std::string Block::wait_of(const Warp& warp) const {
  const Kernel& kernel = grid_->kernel();
  std::string text = warp.watch ? warp.watch->describe(kernel) : "";
  if (text.empty()) {
    const auto [op, cause] = waiting_of(warp);
    text = fmt::format("waits at {} {}", kernel.place(op), cause);
  } else {
    text = "spins at " + text;
  }
  for (const LaneGroup& group : warp.groups().parked()) {
    text += fmt::format("; its lanes {:#010x} are at {}", group.lanes, kernel.place(group.op));
  }
  return text;
}

std::string Block::waits() const {
  std::string text = "block " + text_of(id_);
  for (WarpMask left = live_; left != 0;) {
    const u32 first = std::countr_zero(left);
    const std::string wait = wait_of(warps_[first]);
    u32 last = first;
    while (last < 31 && (left >> (last + 1)) % 2 != 0 && wait_of(warps_[last + 1]) == wait) ++last;
    left &= ~static_cast<WarpMask>((u64{2} << last) - 1);
    text += first == last ? fmt::format("\n  warp {} {}", first, wait)
                          : fmt::format("\n  each of warps {} to {} {}", first, last, wait);
  }
  return text;
}

Error Block::announce(std::optional<u32> thread, Error error) const {
  if (observer_ != nullptr) observer_->on_fault(*this, thread, error);
  return error;
}

Error Block::deadlock() const {
  return announce(std::nullopt, {Status::kDeadlock, "deadlock in " + waits()});
}

}  // namespace warpsim::exec
