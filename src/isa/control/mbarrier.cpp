// Barriers in shared memory. A warp that waits at one sleeps until its phase ends.
#include "exec/access.h"
#include "exec/block.h"
#include "isa/control/ordering.h"

namespace warpsim::isa {
namespace {

using exec::Mbarrier;
using exec::SharedPlace;

// What the operand after the address counts, and what else happens.
enum Action : u32 {
  kArrivals = 1,
  kBytesToCome = 2,
  kBytesCome = 4,
  kArrivesOnce = 8,
  kDrops = 16
};
enum Test : u32 { kByParity = 1, kMayWait = 2 };

// How long `try_wait` waits if it is not told, in nanoseconds, as measured on an H100.
constexpr u32 kUsualLimit = 3900;
// After so many time-outs in a row a warp waits for good, so that a deadlock shows.
constexpr u32 kMostFutileWaits = 4096;

Mbarrier& state_at(const SharedPlace& place) { return *reinterpret_cast<Mbarrier*>(place.data); }

void show(const Context& context, const MicroOp& op, Sync::Kind kind, const SharedPlace& place) {
  exec::show_sync(context, op, {.kind = kind, .rank = place.rank, .offset = place.offset});
}

void initialise(Context& context, const MicroOp& op, LaneMask mask) {
  for (const u32 lane : SetBits(mask)) {
    const u32 count = Reader<u32>(context, op, 1)[lane] & Mbarrier::kMostArrivals;
    state_at(locate_mbarrier(context, op, 0, lane)) = {count, count, 0, 0};
  }
}

void invalidate(Context& context, const MicroOp& op, LaneMask mask) {
  for (const u32 lane : SetBits(mask)) state_at(locate_mbarrier(context, op, 0, lane)) = {};
}

void change(Context& context, const MicroOp& op, LaneMask mask) {
  if (exec::must_settle(context)) return;
  const Mode mode{op.mode};
  Lanes<u64> states{};
  for (const u32 lane : SetBits(mask)) {
    const SharedPlace place = locate_mbarrier(context, op, 0, lane);
    const s32 count = Reader<s32>(context, op, 1)[lane];
    Mbarrier::Change change{.arrivals = mode.has(kArrivals)      ? count
                                        : mode.has(kArrivesOnce) ? 1
                                                                 : 0,
                            .bytes = mode.has(kBytesToCome) ? count
                                     : mode.has(kBytesCome) ? -count
                                                            : 0};
    if (mode.has(kDrops)) change.drops = change.arrivals;
    show(context, op, Sync::Kind::kArrival, place);
    if (place.rank == context.block->rank()) {
      states[lane] = std::bit_cast<u64>(state_at(place));
      context.block->change_mbarrier(place.offset, change);
    } else {
      context.completions->send(signal_for(context, place, change));
    }
  }
  if (op.result_count != 0)
    write_lanes<u64>(context, op.result(), mask, [&](u32 lane) { return states[lane]; });
}

// With a mode, the barrier does not expect the arrival, and so is first told of it.
void arrive_after_copies(Context& context, const MicroOp& op, LaneMask mask) {
  std::vector<exec::Signal> signals;
  for (const u32 lane : SetBits(mask)) {
    const SharedPlace place = locate_mbarrier(context, op, 0, lane);
    if (op.mode != 0) ++state_at(place).pending;
    if (signals.empty() || signals.back().offset != place.offset) {
      signals.push_back(signal_for(context, place, {}));
      show(context, op, Sync::Kind::kArrivalAfterCopies, place);
    }
    ++signals.back().change.arrivals;
  }
  for (const exec::Signal& signal : signals)
    context.completions->send_after_copies(*context.warp, signal);
}

void test(Context& context, const MicroOp& op, LaneMask mask) {
  const Mode mode{op.mode};
  exec::Warp& warp = *context.warp;
  LaneMask ended = 0;
  u64 known_address = ~u64{0};
  SharedPlace place{};
  bool is_shown = false;
  for (const u32 lane : SetBits(mask)) {
    if (const u64 address = read_lane(context, op, 0, lane); address != known_address) {
      known_address = address;
      place = locate_mbarrier(context, op, 0, lane);
      is_shown = false;
    }
    const u64 named = read_lane(context, op, 1, lane);
    const u32 phase = mode.has(kByParity) ? named % 2 : std::bit_cast<Mbarrier>(named).phase;
    if (phase == state_at(place).phase) continue;
    ended |= kLaneBit[lane];
    if (!std::exchange(is_shown, true)) show(context, op, Sync::Kind::kPhaseSeen, place);
  }
  const bool has_timed_out = std::exchange(warp.has_timed_out, false);
  if (ended == 0 && mode.has(kMayWait) && !has_timed_out && !warp.has_other_lanes_to_run()) {
    const u32 limit = Reader<u32>(context, op, 2)[std::countr_zero(mask)];
    return context.block->suspend(warp, warp.futile_waits < kMostFutileWaits
                                            ? std::max(cycles_of(context, limit), Cycles{1})
                                            : Cycles{});
  }
  warp.futile_waits = ended != 0 ? 0 : warp.futile_waits + (has_timed_out ? 1 : 0);
  if (ended != mask) warp.note_poll();
  context.set_predicate(op.result(), ended, mask);
}

Semantics on_mbarrier(exec::Handler handler, Flow flow, const Modifiers& modifiers,
                      std::vector<Slot> slots, u32 mode = 0) {
  const bool has_result = !slots.empty() && slots[0].role == Slot::Role::kResult;
  slots.insert(slots.begin() + (has_result ? 1 : 0), address(modifiers.space()));
  Semantics semantics =
      ordering(handler, flow, std::move(slots)).with_mode(mode).costing(Unit::kMbarrier);
  semantics.space = modifiers.space();
  return semantics;
}

Semantics bind_arrival(const Modifiers& modifiers) {
  const bool expects = modifiers.has("expect_tx");
  return on_mbarrier(change, Flow::kSignal, modifiers,
                     {result(Type::kWide), optional_source(Type::kUnsigned, 1)},
                     (expects ? kBytesToCome | kArrivesOnce : kArrivals) |
                         (modifiers.has("arrive_drop") ? u32{kDrops} : 0));
}

Semantics bind_test(const Modifiers& modifiers) {
  const bool by_parity = modifiers.has("parity");
  const bool may_wait = modifiers.has("try_wait");
  std::vector slots{result(Type::kPredicate), source(by_parity ? Type::kUnsigned : Type::kWide)};
  if (may_wait) slots.push_back(optional_source(Type::kUnsigned, kUsualLimit));
  return on_mbarrier(test, Flow::kOrdered, modifiers, std::move(slots),
                     (by_parity ? u32{kByParity} : 0) | (may_wait ? u32{kMayWait} : 0));
}

const Family kMbarriers{[](Table& table) {
  const std::string own = "{.shared|.shared::cta}.b64";
  const std::string any = "{.cta|.cluster}{.shared|.shared::cta|.shared::cluster}.b64";
  const std::string acquiring = "{.parity}{.acquire|.relaxed}{.cta|.cluster}" + own;
  table.since(80);
  table.add("mbarrier.init" + own, [](const Modifiers& modifiers) {
    return on_mbarrier(initialise, Flow::kNext, modifiers, {source(Type::kUnsigned)});
  });
  table.add("mbarrier.inval" + own, [](const Modifiers& modifiers) {
    return on_mbarrier(invalidate, Flow::kOrdered, modifiers, {});
  });
  table.add("mbarrier(.arrive|.arrive_drop){.noComplete}{.release|.relaxed}" + any, bind_arrival);
  table.add("mbarrier.test_wait" + acquiring, bind_test);
  table.add("mbarrier.pending_count.b64", Unit::kInteger,
            per_lane([](u64 state) -> u32 { return std::bit_cast<Mbarrier>(state).pending; }));
  table.add("cp.async.mbarrier.arrive{.noinc}" + own, [](const Modifiers& modifiers) {
    return on_mbarrier(arrive_after_copies, Flow::kSignal, modifiers, {},
                       modifiers.has("noinc") ? 0 : 1);
  });
  table.since(90);
  table.add("mbarrier(.arrive|.arrive_drop).expect_tx{.release|.relaxed}" + any, bind_arrival);
  table.add("mbarrier(.expect_tx|.complete_tx){.relaxed}" + any, [](const Modifiers& modifiers) {
    return on_mbarrier(change, Flow::kSignal, modifiers, {source(Type::kUnsigned)},
                       modifiers.has("expect_tx") ? kBytesToCome : kBytesCome);
  });
  table.add("mbarrier.try_wait" + acquiring, bind_test);
}};

}  // namespace
}  // namespace warpsim::isa
