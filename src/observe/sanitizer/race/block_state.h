// What the race sanitizer keeps for a running block, and how its warps synchronise.
#pragma once

#include "observe/sanitizer/race/meetings.h"
#include "observe/sanitizer/race/order.h"
#include "observe/sanitizer/race/party.h"
#include "observe/sanitizer/race/shared_history.h"

namespace warpsim::observe::race {

class BlockState;

struct ClusterState {
  std::array<BlockState*, exec::Cluster::kMostBlocks> members{};  // by rank, while they run
  std::array<Knowledge, 2> arrivals;  // A block may be one barrier ahead of another.
  Flags flags;
};

// A strong access to global memory.
struct FlagAccess {
  Lanes<u64> addresses;
  LaneMask lanes;
  u32 size;
  exec::Consistency consistency;
  u64 generation = 0;  // of the SM's log, in timing mode
};

class BlockState {
 public:
  explicit BlockState(DeferredPool& pool) : shared(pool) {}

  // `cluster_state` is null for a block by itself.
  void start(const exec::Block& started, Party& its_party,
             std::shared_ptr<ClusterState> cluster_state, Verdict& verdict);
  void end();

  // Null if that block has ended.
  BlockState* member(u32 rank) {
    if (rank == block->rank()) return this;
    return cluster_ && rank < cluster_->members.size() ? cluster_->members[rank] : nullptr;
  }
  Background& background();
  [[nodiscard]] const std::shared_ptr<Background>& background_if_any() const { return background_; }

  void synchronise(const Context& context, const MicroOp& op, const Sync& sync);
  void end_phase(u32 mbarrier);
  void pass_barrier(u32 arrived, u32 waiting);

  // In shared memory any atomic or volatile access passes on order, since the hardware keeps it.
  void use_shared_flags(u32 warp, BlockState& owner, Kind kind, LaneMask lanes,
                        const Lanes<u64>& addresses);
  // In global memory that takes a fence on both sides, or an access that releases or acquires.
  void use_global_flags(const Context& context, Kind kind, const FlagAccess& access);
  // Whether one of its last few strong reads was of this address. What a thread has read comes
  // before what it does next, even without a fence, as when the last block resets a counter.
  [[nodiscard]] bool has_read_flag(u64 address) const {
    return std::ranges::any_of(flags_read_, [address](const auto& range) {
      return address >= range.first && address < range.second;
    });
  }
  // Whether a read of another block has come before a flag that this one may have polled. A read
  // needs no fence on hardware, and Thrust relies on that where it works in place.
  [[nodiscard]] bool may_have_heard_of(const Touch& read) const;
  // Before each step of a warp.
  void catch_up(const Context& context) {
    if ((observing_ >> context.warp->index()) % 2 != 0) observe_again(context);
  }

  const exec::Block* block = nullptr;
  Party* party = nullptr;
  Order order;
  SharedHistory shared;
  std::optional<Meetings> meetings;

 private:
  struct Mbarrier {
    Knowledge arrived;
    Knowledge passed;  // when its last phase ended
  };

  void fence(u32 warp, exec::Consistency consistency);
  void release_to(BlockState& owner, u32 warp, Knowledge& object);
  // Null for a level that this block does not have.
  Flags* flags_at(u32 level);
  void release_flags(u32 warp, const FlagAccess& access);
  void observe_flags(u32 warp, const FlagAccess& access);
  void observe_again(const Context& context);

  std::shared_ptr<ClusterState> cluster_;
  std::shared_ptr<Background> background_;
  std::unordered_map<u32, Mbarrier> mbarriers_;      // by offset
  std::unordered_map<u32, Knowledge> shared_flags_;  // likewise
  std::unordered_map<u32, Knowledge> warpgroups_;
  Flags flags_;
  std::array<std::pair<u64, u64>, 8> flags_read_{};  // the newest first
  bool has_polled_ = false;
  // In timing mode an atomic takes effect when the window ends, perhaps after one that is simulated
  // later. So its flags are read again until then. By warp, and a mask of those warps.
  std::array<std::vector<FlagAccess>, exec::kWarpSize> observations_;
  u32 observing_ = 0;
};

}  // namespace warpsim::observe::race
