// `--sanitize race`: accesses that nothing puts in order, by the happens-before of PTX's memory
// model, and barriers and warp operations that not all their threads reach.
#include "device/device.h"
#include "device/observers.h"
#include "observe/sanitizer/race/checker.h"

namespace warpsim::observe::race {
namespace {

using exec::kOffsetMask;

constexpr u32 kMatrixRowBytes = 16;

// One instruction's access.
struct Request {
  const Context& context;
  const MicroOp& op;
  const exec::Access& access;
  const Lanes<u64>& addresses;
  exec::Consistency consistency;
};

// The lanes that reach the same space as the first, and in shared memory the same block.
LaneMask lanes_like_first(const Request& request, LaneMask lanes) {
  const auto region = [&](u32 lane) -> u64 {
    const u64 address = request.addresses[lane];
    const bool is_global =
        request.access.space == Space::kGeneric && space_of(address) == Space::kGlobal;
    return is_global ? ~u64{0} : address >> exec::kRankShift;
  };
  LaneMask alike = 0;
  for (const u32 lane : SetBits(lanes))
    alike |= region(lane) == region(std::countr_zero(lanes)) ? exec::kLaneBit[lane] : 0;
  return alike;
}

class RaceSanitizer : public Observer {
 public:
  explicit RaceSanitizer(const Setup& setup)
      : memory_(setup.memory), order_(setup.order), records_(setup) {
    watches_execution = skips_instructions = order_.is_kept = true;
  }

  void on_release(const device::Allocation& allocation) override {
    records_.global.forget(allocation.address, allocation.bytes);
    records_.copies.forget(allocation.address, allocation.bytes);
  }

  void on_command(const exec::Grid* grid, const Queue& queue,
                  device::Precedence& precedence) override {
    if (std::exchange(era_, order_.era()) != order_.era()) records_.forget_parties();
    Party& party = records_.parties.add();
    party.device = queue.device.index();
    party.stream = queue.stream;
    party.before = precedence;
    if (order_.is_all_known_to(precedence)) party.follows_all_below = party.id;
    party.place = order_.place(precedence);
    party.precedence = precedence;
    if (grid == nullptr) return;
    party.kernel = grid->launch.kernel;
    party.grid = grid->launch.grid;
    party.block = grid->launch.block;
    party.cluster = grid->launch.cluster;
    party.is_cooperative = grid->launch.is_cooperative;
    party.is_child = grid->launch.parent.has_value();
    party.running = std::make_unique<Party::Running>(Party::Running{&precedence});
    grids_[grid] = {&party};
    records_.newest_kernels[party.place.chain] = party.place;
  }

  // Its end is a fence.
  void on_kernel_end(const exec::Grid& grid, const Queue& /*queue*/) override {
    Party& party = *grids_.extract(&grid).mapped().party;
    party.precedence.learn(party.observed);
    party.running->of_command->learn(party.precedence);
    party.running.reset();
    // A fault leaves blocks behind.
    for (auto each = blocks_.begin(); each != blocks_.end();) {
      const auto& [block, state] = *each++;
      if (state->party == &party) on_block_end(*block);
    }
  }

  void on_write(const Write& write) override {
    if (!write.is_queued) return;
    // The host's ordinary memory is copied during the call.
    if (memory_.find(write.from) != nullptr) records_.add_copy(write.from, write.bytes, false);
    if (memory_.find(write.to) != nullptr) records_.add_copy(write.to, write.bytes, true);
  }

  void on_block_start(const exec::Block& block) override {
    auto& [party, forming] = grids_.at(&block.grid());
    if (block.rank() == 0 && party->cluster.volume() > 1)
      forming = std::make_shared<ClusterState>();
    if (spare_.empty()) spare_.push_back(std::make_unique<BlockState>(deferred_));
    spare_.back()->start(block, *party, forming, records_.findings.verdict);
    blocks_[&block] = std::move(spare_.back());
    spare_.pop_back();
    recent_ = nullptr;
  }

  void on_block_end(const exec::Block& block) override {
    spare_.emplace_back(std::move(blocks_.extract(&block).mapped()))->end();
    recent_ = nullptr;
  }

  void on_access(const Context& context, const MicroOp& op, const exec::Access& access,
                 LaneMask lanes, const Lanes<u64>& addresses) override {
    if (lanes == 0) return;
    BlockState& state = state_for(context);
    state.meetings->note_access(context, op, lanes);
    const Request request{context, op, access, addresses,
                          state.party->kernel->infos[op.index].consistency};
    if (access.space == Space::kGlobal) {
      access_global(state, request, lanes);
    } else if (access.space == Space::kShared || access.space == Space::kGeneric) {
      sort_by_space(state, request, lanes);
    }
    // Its lanes read for each other, and all are done before any goes on.
    if (op.flow == exec::Flow::kAligned) state.order.join_lanes(context.warp->index(), lanes, true);
  }

  bool on_shared(const Context& context, const MicroOp& op, const exec::Access& access,
                 LaneMask lanes, const u32* bases, u32 displacement) override {
    if (access.intent != exec::Intent::kRead || op.flow != exec::Flow::kNext) return false;
    BlockState& state = state_for(context);
    if (state.shared.has_writes()) return false;
    Deferred* const read = state.shared.defer_any_read();
    if (read == nullptr) return false;
    std::copy_n(bases, exec::kWarpSize, read->bases.begin());
    describe(*read, state, context, op, access, lanes, displacement);
    state.meetings->note_access(context, op, lanes);
    return true;
  }

  // Only the global side of a bulk copy is taken from here.
  void on_range(const Context& context, const MicroOp& op, const exec::Access& access, u32 lane,
                u64 address) override {
    if (access.space != Space::kGlobal) return;
    BlockState& state = state_for(context);
    Maker maker = maker_of(state, context, op);
    if (access.intent != exec::Intent::kRead) {
      make_asynchronous(maker, state, true,
                        state.background().ticket_in_group(maker.warp, exec::Queue::kBulk));
      state.party->running->backgrounds[maker.block] = state.background_if_any();
    }
    Checker(records_, context, state, nullptr, maker).add_range(lane, address, access.bytes);
  }

  void on_bulk(const Context& context, const MicroOp& op, const BulkRange& range) override {
    BlockState& state = state_for(context);
    BlockState* const owner = state.member(range.rank);
    if (owner == nullptr) return;
    Maker maker = maker_of(state, context, op);
    Background& background = owner->background();
    make_asynchronous(maker, state, range.mbarrier.has_value(),
                      range.mbarrier
                          ? background.ticket_in_phase(*range.mbarrier)
                          : background.ticket_in_group(maker.warp, exec::Queue::kBulkReads));
    Checker(records_, context, state, owner, maker)
        .add_range(range.lane, range.offset, range.bytes);
  }

  void on_matrix(const Context& context, const MicroOp& op, LaneMask rows,
                 const Lanes<u64>& offsets) override {
    if (exec::Bounds::of(offsets, rows).highest >= context.shared_bytes) return;
    BlockState& state = state_for(context);
    Checker(records_, context, state, &state, maker_of(state, context, op))
        .look(rows, offsets, kMatrixRowBytes);
  }

  void on_sync(const Context& context, const MicroOp& op, const Sync& sync) override {
    state_for(context).synchronise(context, op, sync);
  }
  void on_phase(const exec::Block& block, u32 offset) override {
    if (BlockState* state = find(block)) state->end_phase(offset);
  }
  void on_meet(const Context& context, const MicroOp& op, LaneMask lanes) override {
    BlockState& state = state_for(context);
    state.meetings->meet(context, op, lanes);
    state.order.join_lanes(context.warp->index(), lanes, lanes == context.warp->groups().live());
  }
  void on_barrier(const exec::Block& block, u32 arrived, u32 waiting) override {
    BlockState* const state = find(block);
    if (state != nullptr && arrived != 0) state->pass_barrier(arrived, waiting);
  }

  bool on_exit() override { return records_.findings.conclude(); }

 private:
  struct RunningGrid {
    Party* party;
    std::shared_ptr<ClusterState> forming{};
  };

  BlockState* find(const exec::Block& block) {
    if (recent_ != nullptr && recent_->block == &block) return recent_;
    const auto found = blocks_.find(&block);
    return recent_ = found == blocks_.end() ? nullptr : found->second.get();
  }

  BlockState& state_for(const Context& context) {
    BlockState& state = *find(*context.block);
    state.catch_up(context);
    return state;
  }

  static Maker maker_of(const BlockState& state, const Context& context, const MicroOp& op) {
    return {.op = op.index,
            .block = static_cast<u32>(context.block->index()),
            .party = state.party->id,
            .time = state.order.now(context.warp->index()),
            .sm = static_cast<u16>(context.block->sm()),
            .warp = static_cast<u8>(context.warp->index())};
  }

  static Maker maker_of(const BlockState& state, const Request& request) {
    Maker maker = maker_of(state, request.context, request.op);
    const exec::Consistency consistency = request.consistency;
    maker.kind = {.scope = consistency.scope,
                  .writes = request.access.intent != exec::Intent::kRead,
                  .is_update = consistency.is_update,
                  .observes = consistency.scope != Scope::kWeak && request.op.result_count != 0};
    return maker;
  }

  static void describe(Deferred& deferred, const BlockState& state, const Context& context,
                       const MicroOp& op, const exec::Access& access, LaneMask lanes,
                       u32 displacement) {
    deferred.displacement = displacement;
    deferred.op = op.index;
    deferred.time = state.order.now(context.warp->index());
    deferred.lanes = lanes;
    deferred.warp = context.warp->index();
    deferred.size = access.bytes;
    deferred.is_update = access.intent != exec::Intent::kRead;
  }

  static void make_asynchronous(Maker& maker, const BlockState& state, bool writes, u32 ticket) {
    const bool is_update = writes && state.party->kernel->infos[maker.op].consistency.is_update;
    maker.kind = {.scope = is_update ? Scope::kGpu : Scope::kWeak,
                  .writes = writes,
                  .is_update = is_update,
                  .is_asynchronous = true};
    maker.time = ticket;
  }

  void sort_by_space(BlockState& state, const Request& request, LaneMask lanes) {
    const auto bounds =
        exec::run_vectorised<exec::Bounds::of>(state.party->kernel->simd, request.addresses, lanes);
    const bool is_generic = request.access.space == Space::kGeneric;
    if ((bounds.lowest ^ bounds.highest) > kOffsetMask) {
      const LaneMask alike = lanes_like_first(request, lanes);
      if (alike != lanes) {
        sort_by_space(state, request, alike);
        return sort_by_space(state, request, lanes & ~alike);
      }
    }
    const Space space = is_generic ? space_of(bounds.lowest) : Space::kShared;
    if (space == Space::kGlobal) return access_global(state, request, lanes);
    if (space != Space::kShared) return;
    const exec::Block& block = *request.context.block;
    BlockState* const owner = state.member(
        block.rank_of(is_generic ? shared_of_generic(block, bounds.lowest) : bounds.lowest));
    if (owner == nullptr || (bounds.highest & kOffsetMask) >= request.context.shared_bytes) return;
    access_shared(state, *owner, request, lanes, Span::of(bounds.lowest, bounds.highest));
  }

  void access_shared(BlockState& state, BlockState& owner, const Request& request, LaneMask lanes,
                     Span span) {
    const auto& [context, op, access, addresses, consistency] = request;
    const u32 warp = context.warp->index();
    Maker maker = maker_of(state, request);
    const bool may_defer =
        &owner == &state &&
        (consistency.is_update ? consistency.scope == Scope::kGpu : maker.kind == Kind{});
    if (Deferred* deferred = may_defer ? state.shared.defer(span, maker.kind.writes) : nullptr) {
      std::ranges::copy(addresses, deferred->bases.begin());
      describe(*deferred, state, context, op, access, lanes, 0);
    } else {
      if (consistency.is_asynchronous)
        make_asynchronous(maker, state, true,
                          state.background().ticket_in_group(warp, exec::Queue::kCopies));
      Checker(records_, context, state, &owner, maker).add(op, lanes, addresses, access.bytes);
    }
    if (maker.kind.is_strong()) state.use_shared_flags(warp, owner, maker.kind, lanes, addresses);
  }

  void access_global(BlockState& state, const Request& request, LaneMask lanes) {
    const auto& [context, op, access, addresses, consistency] = request;
    if (lanes == exec::kAllLanes && access.intent == exec::Intent::kRead &&
        consistency.scope == Scope::kWeak &&
        Checker::is_settled_read(records_, state, context.warp->index(), addresses))
      return;
    const Maker maker = maker_of(state, request);
    if (context.log != nullptr && maker.kind.writes) {
      std::vector<const exec::StoreLog*>& logs = state.party->running->logs;
      logs.resize(std::max<std::size_t>(logs.size(), maker.sm + 1));
      logs[maker.sm] = context.log;
    }
    Checker checker(records_, context, state, nullptr, maker);
    // `cp.async` may read less than it writes.
    if (consistency.is_asynchronous && op.source(3).width == exec::Width::kWord) {
      const u32* const lengths = context.lanes<u32>(op.source(3));
      for (const u32 lane : SetBits(lanes)) {
        if (lengths[lane] >= access.bytes) continue;
        checker.add_range(lane, addresses[lane], lengths[lane]);
        lanes &= ~exec::kLaneBit[lane];
      }
      if (lanes == 0) return;
    }
    checker.add(op, lanes, addresses, access.bytes);
    if (!maker.kind.is_strong()) return;
    if (consistency.scope == Scope::kSystem)
      signal_with_host(*state.party, context, maker.kind, addresses[std::countr_zero(lanes)]);
    state.use_global_flags(context, maker.kind, {addresses, lanes, access.bytes, consistency});
  }

  // The host's own accesses cannot be seen, so it is taken to use every flag that it can reach.
  void signal_with_host(Party& party, const Context& context, Kind kind, u64 address) {
    if (!context.pages->is_host(context.pages->translate(address, 1))) return;
    if (kind.writes) order_.host.learn(party.precedence);
    if (kind.observes) party.precedence.learn(order_.host);
  }

  const device::AddressSpace& memory_;
  device::CommandOrder& order_;
  u64 era_ = 0;
  Records records_;
  std::unordered_map<const exec::Grid*, RunningGrid> grids_;
  DeferredPool deferred_;
  std::unordered_map<const exec::Block*, std::unique_ptr<BlockState>> blocks_;
  std::vector<std::unique_ptr<BlockState>> spare_;
  BlockState* recent_ = nullptr;
};

const Plugin kPlugin{"race", std::type_identity<RaceSanitizer>{}};

}  // namespace
}  // namespace warpsim::observe::race
