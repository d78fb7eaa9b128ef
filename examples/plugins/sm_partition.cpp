// Spatial multitasking, after Adriaens, Compton, Kim and Schulte, HPCA 2012.
//
// A GPU gives all its SMs to the oldest kernel, so a later one waits until that has no block left
// to start. Here each kernel that has blocks to start gets SMs of its own. Nothing is preempted:
// when the shares change, an SM passes to its new kernel as the old one's blocks end.
//
// It listens to the block scheduler and refuses blocks:
//
//     warpsim run --plugin sm_partition.so --set launch.block_dispatcher=partition -- ./cases
//     queued
#include <warpsim/plugin.h>

#include <map>

namespace {

using namespace warpsim;
using namespace warpsim::timing;

const config::Option<double> kOldestWeight{
    "partition.oldest_weight", "1", {0.01, 100}, "The oldest kernel's share, if each other's is 1"};

const Counter kSharingBlocks{"partition.sharing_blocks", "blocks",
                             "Started while the SMs were divided between kernels"};
const Counter kMixedBlocks{"partition.mixed_blocks", "blocks",
                           "Started on an SM that another kernel had not left yet"};

class Partition : public BlockDispatcher {
 public:
  explicit Partition(const Setup& setup)
      : gpu_(setup.gpu), oldest_weight_(setup.config[kOldestWeight]), blocks_on_(gpu_.sms.size()) {
    // A kernel whose own SMs are full must not hold up the others.
    lets_grids_pass = true;
    gpu_.block_started.listen([this](const BlockEvent& block) {
      std::map<GridSlot, u32>& blocks = blocks_on_[block.sm];
      ++blocks[block.grid];
      if (blocks.size() > 1) gpu_.count(kMixedBlocks, block.grid);
    });
    gpu_.block_ended.listen([this](const BlockEvent& block) {
      if (--blocks_on_[block.sm][block.grid] == 0) blocks_on_[block.sm].erase(block.grid);
    });
  }

  // The emptiest of the kernel's own SMs gets the block.
  u32 choose(u64 /*block*/, std::span<const u32> places) override {
    const Share share = share_in_hand();
    const auto own = places.subspan(share.first, share.end - share.first);
    const auto emptiest = std::ranges::max_element(own);
    if (emptiest == own.end() || *emptiest == 0) return kNoSm;
    if (own.size() < places.size()) gpu_.count(kSharingBlocks, gpu_.grid_in_hand);
    return share.first + (emptiest - own.begin());
  }

  bool takes_cluster(u32 sm) override {
    const Share share = share_in_hand();
    return sm >= share.first && sm < share.end;
  }

 private:
  // A range of SMs. Neighbours are in the same GPC, so kernels seldom share a GPC's port.
  struct Share {
    u32 first;
    u32 end;
  };

  // A kernel that needs fewer SMs than its share leaves the rest to the kernels after it, and the
  // smallest choose first.
  [[nodiscard]] Share share_in_hand() const {
    std::vector<const GridInfo*> rivals;
    for (const GridInfo& grid : gpu_.grids) {
      if (grid.ready <= gpu_.now && grid.blocks_started < grid.blocks) rivals.push_back(&grid);
    }
    const GridInfo* const oldest = rivals.front();
    const auto weight_of = [&](const GridInfo* grid) {
      return grid == oldest ? oldest_weight_ : 1;
    };
    double weight_left = oldest_weight_ + static_cast<double>(rivals.size() - 1);
    std::ranges::stable_sort(rivals, {}, sms_needed);

    const u32 sms = gpu_.sms.size();
    u32 first = 0;
    for (const GridInfo* grid : rivals) {
      const auto fair = static_cast<u64>((sms - first) * weight_of(grid) / weight_left);
      const u32 end = grid == rivals.back()
                          ? sms
                          : std::min<u64>(first + std::clamp<u64>(fair, 1, sms_needed(grid)), sms);
      if (grid->slot == gpu_.grid_in_hand) return {first, end};
      weight_left -= weight_of(grid);
      first = end;
    }
    return {0, 0};
  }

  static u64 sms_needed(const GridInfo* grid) {
    return divide_up(grid->blocks, grid->blocks_per_sm);
  }

  GpuSite& gpu_;
  const double oldest_weight_;
  std::vector<std::map<GridSlot, u32>> blocks_on_;  // for each SM, how many blocks of each kernel
};

const config::Policy<BlockDispatcher> kPolicy{"partition", std::type_identity<Partition>()};

}  // namespace
