#include "observe/sanitizer/race/block_state.h"

namespace warpsim::observe::race {
namespace {

constexpr u32 kWordBytes = 4;
constexpr u32 kWarpsInGroup = 4;
// An access to many words of shared memory, as to a histogram, counts as one to this flag.
constexpr u32 kAnyFlag = ~0U;

template <class Visit>
void for_each_word(const FlagAccess& access, Visit visit) {
  u64 last = ~u64{0};
  for (const u32 lane : SetBits(access.lanes)) {
    const u64 address = access.addresses[lane];
    if (address == std::exchange(last, address)) continue;
    for (u32 done = 0; done < access.size; done += kWordBytes) visit((address + done) / kWordBytes);
  }
}

}  // namespace

void BlockState::start(const exec::Block& started, Party& its_party,
                       std::shared_ptr<ClusterState> cluster_state, Verdict& verdict) {
  const exec::Grid& grid = started.grid();
  block = &started;
  party = &its_party;
  order.start(started.index(), grid.launch.grid.volume(), grid.occupancy.per_block.warps);
  shared.start(grid.occupancy.per_block.shared_bytes + grid.kernel().shared_gaps);
  meetings.emplace(verdict, started);
  cluster_ = std::move(cluster_state);
  if (cluster_) cluster_->members[started.rank()] = this;
}

void BlockState::end() {
  if (cluster_) std::ranges::replace(cluster_->members, this, nullptr);
  cluster_.reset();
  flags_read_ = {};
  has_polled_ = false;
  background_.reset();
  shared.drop_deferred();
  if (!mbarriers_.empty()) mbarriers_.clear();
  if (!shared_flags_.empty()) shared_flags_.clear();
  if (!warpgroups_.empty()) warpgroups_.clear();
  if (!flags_.empty()) flags_.clear();
  for (const u32 warp : SetBits(std::exchange(observing_, 0))) observations_[warp].clear();
}

Background& BlockState::background() {
  if (!background_) background_ = std::make_shared<Background>();
  return *background_;
}

void BlockState::synchronise(const Context& context, const MicroOp& op, const Sync& sync) {
  const u32 warp = context.warp->index();
  const bool is_product = sync.queue == exec::Queue::kWarpgroup;
  const auto cluster_barrier = [&]() -> Knowledge& {
    if (!cluster_) cluster_ = std::make_shared<ClusterState>();
    return cluster_->arrivals[context.warp->cluster_arrivals % 2];
  };
  switch (sync.kind) {
    case Sync::Kind::kFence:
      return fence(warp, party->kernel->infos[op.index].consistency);
    // A warp's wait for a group of products is a wait for all four warps.
    case Sync::Kind::kCommit:
      if (is_product) return order.release(warp, warpgroups_[warp / kWarpsInGroup]);
      return background().commit(warp, sync.queue);
    case Sync::Kind::kAwait:
      if (is_product) return order.acquire(warp, warpgroups_[warp / kWarpsInGroup]);
      return background().await(warp, sync.queue, sync.groups_left, order.now(warp));
    case Sync::Kind::kClusterArrival:
      return order.release_outwards(warp, cluster_barrier());
    case Sync::Kind::kClusterWait:
      return order.acquire(warp, cluster_barrier());
    case Sync::Kind::kArrivalAfterCopies:
      background().add_copies_to_phase(warp, sync.offset);
      [[fallthrough]];
    case Sync::Kind::kArrival:
      if (BlockState* owner = member(sync.rank))
        release_to(*owner, warp, owner->mbarriers_[sync.offset].arrived);
      return;
    case Sync::Kind::kPhaseSeen:
      order.acquire(warp, mbarriers_[sync.offset].passed);
      if (background_) background_->see_phase(warp, sync.offset, order.now(warp));
      return;
  }
}

void BlockState::fence(u32 warp, exec::Consistency consistency) {
  if (consistency.scope == Scope::kWeak) return;
  order.fence(warp, consistency);
  if (consistency.releases)
    party->widest_release = std::max(party->widest_release, consistency.scope);
  if (consistency.acquires && consistency.scope >= Scope::kGpu)
    party->precedence.learn(party->observed);
}

void BlockState::release_to(BlockState& owner, u32 warp, Knowledge& object) {
  &owner == this ? order.release(warp, object) : order.release_outwards(warp, object);
}

void BlockState::end_phase(u32 mbarrier) {
  Mbarrier& state = mbarriers_[mbarrier];
  state.passed = state.arrived;
  if (background_) background_->end_phase(mbarrier);
}

void BlockState::pass_barrier(u32 arrived, u32 waiting) {
  meetings->complete(arrived);
  order.pass_barrier(arrived | ~block->live(), waiting);
  if (waiting == block->live()) shared.pass_barrier(background_.get());
}

void BlockState::use_shared_flags(u32 warp, BlockState& owner, Kind kind, LaneMask lanes,
                                  const Lanes<u64>& addresses) {
  const u64 first = addresses[std::countr_zero(lanes)];
  u64 differences = 0;
  for (const u32 lane : SetBits(lanes)) differences |= addresses[lane] ^ first;
  const u32 flag = differences == 0 ? (first & exec::kOffsetMask) / kWordBytes : kAnyFlag;
  if (kind.writes) release_to(owner, warp, owner.shared_flags_[flag]);
  if (!kind.observes) return;
  const auto acquire = [&](const Knowledge& left) {
    &owner == this ? order.acquire(warp, left) : order.acquire(warp, owner.order.exported(left));
  };
  const auto look_at = [&](u32 word) {
    if (const auto found = owner.shared_flags_.find(word); found != owner.shared_flags_.end())
      acquire(found->second);
  };
  look_at(kAnyFlag);
  if (owner.shared_flags_.size() == owner.shared_flags_.count(kAnyFlag)) return;
  for (const u32 lane : SetBits(differences == 0 ? lanes & -lanes : lanes))
    look_at((addresses[lane] & exec::kOffsetMask) / kWordBytes);
}

Flags* BlockState::flags_at(u32 level) {
  if (level == 1) return cluster_ ? &cluster_->flags : nullptr;
  return level == 0 ? &flags_ : &party->running->flags;
}

void BlockState::use_global_flags(const Context& context, Kind kind, const FlagAccess& access) {
  const u32 warp = context.warp->index();
  if (kind.observes) {
    const exec::Bounds bounds = exec::Bounds::of(access.addresses, access.lanes);
    const std::pair range(bounds.lowest, bounds.highest + access.size);
    const auto old = std::find(flags_read_.begin(), flags_read_.end() - 1, range);
    std::rotate(flags_read_.begin(), old, old + 1);
    flags_read_[0] = range;
    observe_flags(warp, access);
  }
  if (kind.writes) release_flags(warp, access);
  if (!kind.is_update && kind.writes)
    merge(party->running->signalled[block->index()], order.past_of(warp));
  has_polled_ |= !kind.is_update && !kind.writes;
  if (kind.observes && kind.is_update && context.log != nullptr) {
    observations_[warp].emplace_back(access).generation = context.log->generation();
    observing_ |= 1U << warp;
  }
}

bool BlockState::may_have_heard_of(const Touch& read) const {
  if (!has_polled_) return false;
  const auto found = party->running->signalled.find(read.block);
  return found != party->running->signalled.end() && read.time < found->second[read.warp];
}

// A flag keeps all that was ever released at it. A reader that saw an older value then learns too
// much, which can hide a race but never invents one.
void BlockState::release_flags(u32 warp, const FlagAccess& access) {
  const exec::Consistency consistency = access.consistency;
  const View own = consistency.releases ? order.snapshot(warp) : View();
  if (consistency.releases)
    party->widest_release = std::max(party->widest_release, consistency.scope);
  for (u32 level = 0; level < levels_in(consistency.scope); ++level) {
    Flags* const flags = flags_at(level);
    View released = order.of(warp).fenced[level];
    released.learn(own);
    if (flags == nullptr || released.is_empty()) continue;
    party->has_flags = true;
    for_each_word(access, [&](u64 word) { (*flags)[word].learn(released); });
  }
}

void BlockState::observe_flags(u32 warp, const FlagAccess& access) {
  const exec::Consistency consistency = access.consistency;
  if (consistency.acquires && consistency.scope >= Scope::kGpu)
    party->precedence.learn(party->observed);
  for (u32 level = 0; party->has_flags && level < levels_in(consistency.scope); ++level) {
    const Flags* const flags = flags_at(level);
    if (flags == nullptr || flags->empty()) continue;
    for_each_word(access, [&](u64 word) {
      if (const auto found = flags->find(word); found != flags->end())
        order.observe(warp, level, found->second, consistency.acquires);
    });
  }
}

void BlockState::observe_again(const Context& context) {
  const u32 warp = context.warp->index();
  std::erase_if(observations_[warp], [&](const FlagAccess& access) {
    const bool has_taken_effect = access.generation != context.log->generation();
    if (has_taken_effect) observe_flags(warp, access);
    return has_taken_effect;
  });
  if (observations_[warp].empty()) observing_ &= ~(1U << warp);
}

}  // namespace warpsim::observe::race
