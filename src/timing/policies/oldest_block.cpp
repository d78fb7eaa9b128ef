// What an H100 does with warps that stall (calibrate/scheduler.cu). It stays on one warp while that
// can issue, and then turns to the oldest block with a ready warp. A block's warps take turns.
#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "exec/lanes.h"
#include "timing/warp_scheduler.h"

namespace warpsim::timing {
namespace {

class OldestBlock : public WarpScheduler, public InHugePages {
 public:
  explicit OldestBlock(const Setup& setup) : sub_core_(setup.sub_core) {}

  void on_launch(u32 slot) override {
    const WarpInfo warp = sub_core_.warp(slot);
    const std::pair block(warp.grid, warp.block);
    if (std::exchange(newest_, block) != block && ++blocks_ == kMostBlocks) renumber();
    ranks_[slot] = blocks_ * kBlock + slot;
    groups_ = std::max(groups_, slot / kGroup + 1);
  }

  u32 pick(SlotMask eligible) override {
    if ((eligible >> last_) % 2 != 0) return last_;
    u32 best = lowest_in_group(0, eligible);
    for (u32 first = kGroup; first < groups_ * kGroup; first += kGroup)
      best = std::min(best, lowest_in_group(first, eligible >> first));
    last_ = best % kMostSlots;
    ranks_[last_] = best / kBlock * kBlock + ++turns_ * kMostSlots + last_;
    if (turns_ == kMostTurns - 1) [[unlikely]]
      renumber();
    return last_;
  }

 private:
  // The lowest rank wins. From the top it holds the numbers of the block, of the warp's last turn,
  // and of its slot.
  static constexpr u32 kMostBlocks = 1 << 12;
  static constexpr u32 kMostTurns = 1 << 14;
  static constexpr u32 kBlock = kMostTurns * kMostSlots;
  static constexpr u32 kGroup = 16;  // slots

  // It vectorises. A loop over the eligible warps would have an end that the host cannot predict.
  [[nodiscard]] u32 lowest_in_group(std::size_t first, u32 eligible) const {
    u32 lowest = ~0U;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kGroup; ++i)
      lowest = std::min(lowest, ranks_[first + i] | -u32{(eligible & exec::kLaneBit[i]) == 0});
    return lowest;
  }

  // Makes the numbers small again, in the same order.
  [[gnu::noinline]] void renumber() {
    std::array<u32, kMostSlots> slots{};
    std::iota(slots.begin(), slots.end(), 0);
    std::ranges::sort(slots, {}, [this](u32 slot) { return ranks_[slot]; });
    u32 block = 0;
    u32 old_block = 0;
    for (turns_ = 0; const u32 slot : slots) {
      const u32 own = ranks_[slot] / kBlock;
      if (std::exchange(old_block, own) != own) ++block;
      ranks_[slot] = block * kBlock + ++turns_ * kMostSlots + slot;
    }
    blocks_ = old_block == blocks_ ? block : block + 1;
  }

  u32 last_ = 0;
  u32 turns_ = 0;
  u32 groups_ = 1;
  u32 blocks_ = 0;
  alignas(16) std::array<u32, kMostSlots> ranks_{};
  SubCoreView sub_core_;
  std::pair<GridSlot, u64> newest_;
};

const config::Policy<WarpScheduler> kPolicy{"oldest_block", std::type_identity<OldestBlock>()};

}  // namespace
}  // namespace warpsim::timing
