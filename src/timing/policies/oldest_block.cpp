// What an H100 does with warps that stall (calibrate/scheduler.cu). It stays on one warp while that
// can issue, and then turns to the oldest block with a ready warp. A block's warps take turns.
#include <array>
#include <utility>

#include "exec/lanes.h"
#include "timing/warp_scheduler.h"

namespace warpsim::timing {
namespace {

class OldestBlock : public WarpScheduler {
 public:
  explicit OldestBlock(const Setup& setup) : sub_core_(setup.sub_core) {}

  void on_launch(u32 slot) override {
    const WarpInfo warp = sub_core_.warp(slot);
    const std::pair block(warp.grid, warp.block);
    if (std::exchange(newest_, block) != block) ++blocks_;
    ranks_[slot] = blocks_ * kBlock + slot;
  }

  u32 pick(SlotMask eligible) override {
    if ((eligible >> last_) % 2 != 0) return last_;
    u64 best = ~u64{0};
    for (const u32 slot : exec::SetBits(eligible)) best = std::min(best, ranks_[slot]);
    last_ = best % kMostSlots;
    ranks_[last_] = best / kBlock * kBlock + (++turns_ * kMostSlots + last_) % kBlock;
    return last_;
  }

 private:
  // The lowest rank wins. From the top it holds the numbers of the block, of the warp's last turn,
  // and of its slot. The turns start again after 2^24, which only changes the order once.
  static constexpr u64 kBlock = u64{kMostSlots} << 24;

  u32 last_ = 0;
  u64 turns_ = 0;
  std::array<u64, kMostSlots> ranks_{};
  SubCoreView sub_core_;
  u64 blocks_ = 0;
  std::pair<GridSlot, u64> newest_;
};

const config::Policy<WarpScheduler> kPolicy{"oldest_block", std::type_identity<OldestBlock>()};

}  // namespace
}  // namespace warpsim::timing
