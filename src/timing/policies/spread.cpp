// Gives blocks to the SMs that have the most room, as an H200 does (calibrate/overlap.cu). If there
// are fewer blocks than such SMs, each GPC gets its share, so that they do not crowd one port.
// Either way, blocks with neighbouring numbers go to the same GPC, where their reads can merge.
#include <algorithm>

#include "exec/occupancy.h"
#include "timing/block_dispatcher.h"

namespace warpsim::timing {
namespace {

class Spread : public BlockDispatcher {
 public:
  explicit Spread(const Setup& setup) : gpu_(setup.gpu) {
    const std::vector<u32> sizes = exec::sms_by_group(setup.config);
    for (u32 member = 0; member < std::ranges::max(sizes); ++member) {
      for (u32 first = 0; const u32 size : sizes) {
        if (member < size) order_.push_back(first + member);
        first += size;
      }
    }
  }

  u32 choose(u64 block, std::span<const u32> places) override {
    if (block == 0) next_ = 0;
    if (block == 0 || grid_ != gpu_.grid_in_hand || round_.empty() || places[round_.back()] == 0)
      plan_round(block, places);
    const u32 sm = round_.back();
    round_.pop_back();
    return sm;
  }

 private:
  void plan_round(u64 block, std::span<const u32> places) {
    grid_ = gpu_.grid_in_hand;
    const auto info = std::ranges::find(gpu_.grids, grid_, &GridInfo::slot);
    const u64 left = info == gpu_.grids.end() ? 1 : info->blocks - block;
    u32 most = 0;
    u32 equals = 0;
    for (const u32 count : places) most = std::max(most, count);
    for (const u32 count : places) equals += count == most ? 1 : 0;
    round_.clear();
    while (round_.size() < std::min<u64>(left, equals)) {
      const u32 sm = order_[next_];
      if (++next_ == order_.size()) next_ = 0;
      if (places[sm] == most) round_.push_back(sm);
    }
    std::ranges::sort(round_, std::greater());
  }

  const GpuSite& gpu_;
  std::vector<u32> order_;  // one SM from each GPC at a time
  std::size_t next_ = 0;
  GridSlot grid_ = 0;
  std::vector<u32> round_;  // the SMs for its next blocks, the last first
};

const config::Policy<BlockDispatcher> kPolicy{"spread", std::type_identity<Spread>()};

}  // namespace
}  // namespace warpsim::timing
