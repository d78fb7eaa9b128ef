// What a block that cannot go on tells the user.
#include <algorithm>

#include "exec/block.h"

namespace warpsim::exec {

std::string Block::wait_of(const Warp& warp) const {
  const Kernel& kernel = grid_->kernel();
  std::string text = warp.watch ? warp.watch->describe(kernel) : "";
  const auto* barrier = std::ranges::find_if(
      barriers_, [&](const Barrier& each) { return (each.waiting >> warp.index()) % 2 != 0; });
  const u32 op = warp.next_op();
  if (!text.empty()) {
    text = "spins at " + text;
  } else if (is_suspended(warp)) {
    text =
        fmt::format("waits at {} for {}", kernel.place(op),
                    kernel.ops[op].flow == Flow::kBarrier ? "the other blocks of its cluster"
                                                          : "arrivals or bytes that do not come");
  } else if (barrier == barriers_.end()) {
    text = fmt::format("waits at {} for its other lanes", kernel.place(op));
  } else {
    text = fmt::format(
        "waits at {} on barrier {}, which {} warps have reached of the {} that it needs",
        kernel.place(op - 1), barrier - barriers_.begin(), barrier->arrived_warps,
        barrier->expected_warps != 0 ? barrier->expected_warps : std::popcount(live_));
  }
  for (const LaneGroup& group : warp.groups().parked()) {
    text += fmt::format("; its lanes {:#010x} are at {}", group.lanes, kernel.place(group.op));
  }
  return text;
}

std::string Block::waits() const {
  std::string text = fmt::format("block ({},{},{})", id_.x, id_.y, id_.z);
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

Error Block::deadlock() const { return {Status::kDeadlock, "deadlock in " + waits()}; }

}  // namespace warpsim::exec
