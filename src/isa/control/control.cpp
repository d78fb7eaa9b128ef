// Branches and calls, which the interpreter does itself, and barriers, fences, sleep and traps.
#include <atomic>

#include "exec/access.h"
#include "exec/block.h"
#include "isa/control/ordering.h"

namespace warpsim::isa {
namespace {

constexpr u32 kWaits = 1;
constexpr u32 kVotes = 2;

void arrive(Context& context, const MicroOp& op, LaneMask mask) {
  // What this warp did before the barrier must be there for the others after it. So its updates
  // become the whole block's, and hold up only those accesses that could see them.
  if (exec::has_pending_updates(context))
    context.block->update_generation = context.log->generation();
  const Mode mode{op.mode};
  const u32 lane = std::countr_zero(mask);
  exec::Block::Arrival arrival{.barrier = Reader<u32>(context, op, 0)[lane],
                               .waits = mode.has(kWaits)};
  if (op.source_count > (mode.has(kVotes) ? 2 : 1))
    arrival.threads = Reader<u32>(context, op, 1)[lane];
  if (arrival.barrier >= exec::Block::kBarriers || arrival.threads % kWarpSize != 0) {
    context.fault(Status::kIllegalInstruction, op, lane,
                  fmt::format("barrier {} for {} threads; there are 16, for whole warps",
                              arrival.barrier, arrival.threads));
  }
  if (mode.has(kVotes)) {
    arrival.votes = std::popcount(context.predicate(op.source(op.source_count - 1)) & mask);
    arrival.voters = std::popcount(mask);
  }
  context.block->arrive(*context.warp, arrival);
}

template <class F>
void read_votes(Context& context, const MicroOp& op, LaneMask mask) {
  const auto outcome = F{}(context.warp->barrier_votes, context.warp->barrier_voters);
  for (const u32 lane : SetBits(mask)) write_lane(context, op.result(), lane, outcome);
}

Semantics barrier(std::vector<Slot> slots, u32 mode) {
  return {.handlers = exec::scalar(arrive),
          .slots = std::move(slots),
          .mode = mode,
          .flow = Flow::kBarrier,
          .effect = Effect::kOrders};
}

template <class F>
void add_voting(Table& table, const std::string& pattern, F /*function*/) {
  for (const u32 numbers : {1, 2}) {
    std::vector<Slot> slots{result(kTypeOf<decltype(F{}(0, 0))>)};
    slots.insert(slots.end(), numbers, source(Type::kUnsigned));
    slots.push_back(source(Type::kPredicate));
    Semantics semantics = barrier(std::move(slots), kWaits | kVotes);
    semantics.finish = read_votes<F>;
    table.add(pattern, Unit::kBarrier, std::move(semantics));
  }
}

void define_barriers(Table& table) {
  const Slot number = source(Type::kUnsigned);
  for (const std::string name : {"bar{.cta}", "barrier{.cta}{.aligned}"}) {
    table.add(name + ".sync", Unit::kBarrier,
              barrier({number, optional_source(Type::kUnsigned, 0)}, kWaits));
    table.add(name + ".arrive", Unit::kBarrier, barrier({number, number}, 0));
    add_voting(table, name + ".red.popc.u32", [](u32 yes, u32) { return yes; });
    add_voting(table, name + ".red.and.pred", [](u32 yes, u32 all) { return yes == all; });
    add_voting(table, name + ".red.or.pred", [](u32 yes, u32) { return yes != 0; });
  }
}

void sleep(Context& context, const MicroOp& op, LaneMask mask) {
  constexpr u32 kLongest = 1'000'000;
  const Cycles cycles =
      cycles_of(context, std::min(Reader<u32>(context, op, 0)[std::countr_zero(mask)], kLongest));
  context.warp->slept = context.warp->slept + cycles;
  if (context.trace != nullptr) context.trace->sleep = cycles;
}

void fence_within_block(Context& context, const MicroOp& op, LaneMask /*mask*/) {
  // It orders this host thread's accesses, and unlike a bare fence ThreadSanitizer knows it.
  static std::atomic<u32> fences;
  if (context.is_concurrent) ++fences;
  if (!exec::must_settle(context)) exec::show_sync(context, op, {Sync::Kind::kFence});
}

// Blocks of a cluster can signal through each other's shared memory at once. So all that this SM
// has written, whichever warp did it, must have left its log before the warp goes on.
void fence_across_blocks(Context& context, const MicroOp& op, LaneMask mask) {
  fence_within_block(context, op, mask);
  if (context.log != nullptr && context.request == exec::Request::kNone &&
      context.grid->launch.cluster.volume() > 1 && context.log->has_stores())
    context.request = exec::Request::kAwaitWindow;
}

void trap(Context& context, const MicroOp& op, LaneMask mask) {
  context.fault(Status::kTrap, op, std::countr_zero(mask), "the kernel ran a trap or a breakpoint");
}

void breakpoint(Context& context, const MicroOp& op, LaneMask mask) {
  if (context.observer == nullptr || !context.observer->on_brkpt(context, mask))
    trap(context, op, mask);
}

void define_ordering(Table& table) {
  const Semantics fence = ordering(fence_within_block, Flow::kOrdered);
  const Semantics wide_fence = ordering(fence_across_blocks, Flow::kOrdered);
  const std::string strength = "fence{.sc|.acq_rel|.acquire|.release}";
  // Within a block, memory operations already keep their order.
  table.add("membar.cta", Unit::kShuffle, fence);
  table.add(strength + ".cta", Unit::kShuffle, fence);
  table.add("membar(.gl|.sys)", Unit::kFence, wide_fence);
  table.add(strength + "(.cluster|.gpu|.sys)", Unit::kFence, wide_fence);
  table.add("nanosleep.u32", Unit::kSleep, ordering(sleep, Flow::kPoll, {source(Type::kUnsigned)}));
  table.add("trap", Unit::kBranch, ordering(trap, Flow::kNext));
  table.add("brkpt", Unit::kBranch, ordering(breakpoint, Flow::kNext));

  // Copies and textures see memory as loads do, so a fence between proxies only keeps order.
  table.add("fence.proxy.alias", Unit::kFence, fence);
  table.add("membar.proxy.alias", Unit::kFence, fence);
  table.since(90);
  table.add("fence.proxy.async{.global|.shared::cta|.shared::cluster}", Unit::kShuffle, fence);
  table.add("fence.mbarrier_init.release.cluster", Unit::kUniform, fence);
  table.add(
      "fence{.proxy}{.async::generic}(.acquire|.release)"
      "(.sync_restrict::shared::cluster|.sync_restrict::shared::cta).cluster",
      Unit::kShuffle, fence);
  const std::string maps = "fence.proxy.tensormap::generic(.cta|.cluster|.gpu|.sys)";
  table.add(maps + ".release", Unit::kFence, fence);
  table.add(maps + ".acquire", Unit::kShuffle,
            with_slots(fence, {address(Space::kGeneric), source(Type::kUnsigned)}));
}

void arrive_in_cluster(Context& context, const MicroOp& op, LaneMask /*mask*/) {
  if (exec::must_settle(context)) return;
  context.block->arrive_in_cluster(*context.warp, *context.completions);
  exec::show_sync(context, op, {Sync::Kind::kClusterArrival});
}

void wait_for_cluster(Context& context, const MicroOp& op, LaneMask /*mask*/) {
  if (context.block->cluster_arrivals() < context.warp->cluster_arrivals)
    return context.block->suspend(*context.warp);
  exec::show_sync(context, op, {Sync::Kind::kClusterWait});
}

void define_cluster_barrier(Table& table) {
  const Semantics arrive = ordering(arrive_in_cluster, Flow::kBarrier);
  table.since(90);
  table.add("barrier.cluster.arrive{.release|.relaxed}{.aligned}", Unit::kBarrier, arrive);
  table.add("barrier.cluster.wait{.acquire}{.aligned}", Unit::kBarrier,
            ordering(wait_for_cluster, Flow::kBarrier));
}

// Lowering reads the operands of these itself.
void define_jumps(Table& table) {
  const auto add = [&table](std::string_view pattern, const Cost& cost, Flow flow) {
    table.add(pattern, cost, {.flow = flow, .effect = Effect::kOrders});
  };
  add("bra{.uni}", Unit::kBranch, Flow::kBranch);
  add("brx.idx{.uni}", Cost(Unit::kConstant).then(Unit::kBranch), Flow::kTableBranch);
  add("call{.uni}", Cost(Unit::kAdd).beside(Unit::kAdd).beside(Unit::kBranch), Flow::kCall);
  add("call_by_address", Cost(Unit::kAdd).beside(Unit::kAdd).beside(Unit::kBranch),
      Flow::kIndirectCall);
  add("ret{.uni}", Unit::kBranch, Flow::kReturn);
  add("exit", Unit::kBranch, Flow::kExit);
}

const Family kControl{[](Table& table) {
  define_jumps(table);
  define_barriers(table);
  define_ordering(table);
  define_cluster_barrier(table);
}};

}  // namespace
}  // namespace warpsim::isa
