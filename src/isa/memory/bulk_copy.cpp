// Copies and reductions of whole ranges, and the stores that tell another block's mbarrier.
#include "isa/memory/bulk_copy.h"

#include <cstring>

#include "exec/access.h"
#include "exec/block.h"
#include "isa/memory/hints.h"

namespace warpsim::isa {
namespace {

using exec::BulkAccess;
using exec::SharedPlace;
using Kind = exec::Transfer::Kind;

constexpr u32 kGrain = 16;

// The sources are the target, the origin, the size, and then perhaps an mbarrier.
class Operands {
 public:
  Operands(Context& context, const MicroOp& op, u32 lane)
      : bytes(Reader<u32>(context, op, 2)[lane]), context_(context), op_(op), lane_(lane) {
    if (bytes % kGrain != 0) {
      context.fault(Status::kIllegalInstruction, op, lane,
                    fmt::format("a bulk copy of {} bytes, which is no multiple of 16", bytes));
    }
  }

  [[nodiscard]] SharedPlace shared(u32 source) const {
    return exec::locate_shared(context_, op_, lane_, address_of_lane(context_, op_, source, lane_),
                               bytes, kGrain);
  }
  [[nodiscard]] u64 global(u32 source) const {
    const u64 address = address_of_lane(context_, op_, source, lane_);
    if (address % kGrain != 0) {
      context_.fault(Status::kMisalignedAddress, op_, lane_,
                     fmt::format("bulk copy at misaligned address {:#x}", address));
    }
    return address;
  }

  const u32 bytes;

 private:
  Context& context_;
  const MicroOp& op_;
  const u32 lane_;
};

void load(Context& context, const MicroOp& op, LaneMask mask) {
  if (exec::must_settle(context)) return;
  for (const u32 lane : SetBits(mask)) {
    const Operands operands(context, op, lane);
    const SharedPlace to = operands.shared(0);
    BulkAccess access(context, op, lane, Kind::kLoad);
    std::vector<std::byte> data(operands.bytes);
    access.read(operands.global(1), data.data(), operands.bytes);
    deliver_load(context, op, access, {lane, to.rank, to.offset, operands.bytes}, 3, operands.bytes,
                 [&](std::byte* memory) { std::ranges::copy(data, memory + to.offset); });
  }
}

void store(Context& context, const MicroOp& op, LaneMask mask) {
  const auto reduction = std::bit_cast<Reduction>(op.mode);
  if (reduction.is_copy() && exec::must_settle(context)) return;
  if (exec::must_hold(context, address_of_lane(context, op, 0, std::countr_zero(mask)))) return;
  for (const u32 lane : SetBits(storing_lanes(context, op, mask))) {
    const Operands operands(context, op, lane);
    BulkAccess access(context, op, lane, reduction.is_copy() ? Kind::kStore : Kind::kReduce);
    const SharedPlace from = operands.shared(1);
    show_bulk(context, op, {lane, from.rank, from.offset, operands.bytes});
    reduction.apply(context, access, operands.global(0), from.data, operands.bytes);
    access.start(operands.bytes);
  }
}

void prefetch(Context& context, const MicroOp& op, LaneMask mask) {
  if (context.trace == nullptr) return;
  for (const u32 lane : SetBits(mask)) {
    BulkAccess access(context, op, lane, Kind::kPrefetch);
    access.list(address_of_lane(context, op, 0, lane), Reader<u32>(context, op, 1)[lane]);
    access.start(0);
  }
}

exec::Signal bytes_have_come(Context& context, const SharedPlace& mbarrier, u32 bytes) {
  return signal_for(context, mbarrier, {.bytes = -static_cast<s32>(bytes)});
}

void copy_within_cluster(Context& context, const MicroOp& op, LaneMask mask) {
  for (const u32 lane : SetBits(mask)) {
    const Operands operands(context, op, lane);
    const SharedPlace to = operands.shared(0);
    const SharedPlace mbarrier = locate_mbarrier(context, op, 3, lane);
    show_bulk(context, op, {lane, to.rank, to.offset, operands.bytes, mbarrier.offset});
    std::bit_cast<Reduction>(op.mode).apply(to.data, operands.shared(1).data, operands.bytes);
    BulkAccess(context, op, lane, Kind::kWithinCluster)
        .start(operands.bytes, {bytes_have_come(context, mbarrier, operands.bytes)});
  }
}

// `st.async` and `red.async`: an address, the values, and an mbarrier.
void store_and_tell(Context& context, const MicroOp& op, LaneMask mask) {
  const u32 count = op.source_count - 2;
  const u32 size = op.source(1).width == exec::Width::kWide ? 8 : 4;
  Lanes<u32> offsets{};
  std::vector<exec::Signal> signals;
  for (const u32 lane : SetBits(mask)) {
    const SharedPlace to = exec::locate_shared(
        context, op, lane, address_of_lane(context, op, 0, lane), count * size, count * size);
    const SharedPlace mbarrier = locate_mbarrier(context, op, 1 + count, lane);
    show_bulk(context, op, {lane, to.rank, to.offset, count * size, mbarrier.offset});
    offsets[lane] = to.offset;
    for (u32 i = 0; i < count; ++i) {
      const u64 value = read_lane(context, op, 1 + i, lane);
      std::bit_cast<Reduction>(op.mode).apply(to.data + i * size,
                                              reinterpret_cast<const std::byte*>(&value), size);
    }
    if (signals.empty() || signals.back().rank != mbarrier.rank ||
        signals.back().offset != mbarrier.offset)
      signals.push_back(bytes_have_come(context, mbarrier, 0));
    signals.back().change.bytes -= count * size;
  }
  for (const exec::Signal& signal : signals) {
    exec::show_sync(context, op,
                    {.kind = Sync::Kind::kArrival, .rank = signal.rank, .offset = signal.offset});
    context.completions->send(signal);
  }
  if (context.trace == nullptr) return;
  context.addresses->shared(*context.trace, offsets, {mask, count * size});
  context.trace->records.back().is_remote = 1;
}

std::optional<Semantics> bind_store_and_tell(const Modifiers& modifiers) {
  const Reduction reduction = Reduction::of(modifiers);
  const bool is_wide = modifiers.types()[0].ends_with("64");
  const u8 count = modifiers.has("v4") ? 4 : modifiers.has("v2") ? 2 : 1;
  if (!reduction.exists() || (is_wide && count == 4)) return std::nullopt;
  const Type type = modifiers.has("f32")   ? Type::kFloat
                    : modifiers.has("f64") ? Type::kDouble
                    : is_wide              ? Type::kWide
                                           : Type::kUnsigned;
  Semantics semantics =
      ordering(store_and_tell, Flow::kSignal,
               {address(modifiers.space()), source(type, count), address(modifiers.space())});
  semantics.space = Space::kShared;
  return std::move(semantics).with_mode(std::bit_cast<u32>(reduction)).costing(Unit::kStore);
}

void wait_for_writes(Context& context, const MicroOp& op, LaneMask /*mask*/) {
  if (!exec::must_settle(context)) show_await(context, op, record_await(context, op));
}

const Family kBulkCopy{[](Table& table) {
  const auto add = [&table](const std::string& pattern, exec::Handler handler, Space to,
                            Space from) {
    table.add(pattern, [=](const Modifiers& modifiers) -> std::optional<Semantics> {
      if (!Reduction::of(modifiers).exists()) return std::nullopt;
      std::vector slots{address(to), address(from), source(Type::kUnsigned)};
      if (to == Space::kShared) slots.push_back(address(Space::kShared));
      return bulk_form(handler, modifiers, std::move(slots));
    });
  };
  const std::string operations(Reduction::kOperations);
  const std::string tells = ".mbarrier::complete_tx::bytes";
  const std::string outwards = ".async.bulk.global.shared::cta.bulk_group{.L2::cache_hint}";
  const std::string across = ".async.bulk.shared::cluster.shared::cta" + tells;
  const std::string integers = operations + "(.b32|.u32|.s32|.b64|.u64)";
  table.since(90);
  add("cp.async.bulk(.shared::cta|.shared::cluster).global" + tells +
          "{.multicast::cluster}{.L2::cache_hint}",
      load, Space::kShared, Space::kGlobal);
  add("cp" + outwards, store, Space::kGlobal, Space::kShared);
  add("cp.reduce" + outwards + operations +
          "{.noftz}(.b32|.u32|.s32|.b64|.u64|.s64|.f16|.bf16|.f32|.f64)",
      store, Space::kGlobal, Space::kShared);
  add("cp" + across, copy_within_cluster, Space::kShared, Space::kShared);
  add("cp.reduce" + across + integers, copy_within_cluster, Space::kShared, Space::kShared);

  table.add("cp.async.bulk.prefetch.L2.global{.L2::cache_hint}", [](const Modifiers& modifiers) {
    return bulk_form(prefetch, modifiers, {address(Space::kGlobal), source(Type::kUnsigned)});
  });

  table.add("st.async{.weak|.cluster}{.shared::cluster}" + tells +
                "{.v2|.v4}(.b32|.u32|.s32|.f32|.b64|.u64|.s64|.f64)",
            bind_store_and_tell);
  table.add("red.async.relaxed.cluster{.shared::cluster}{" + tells + "}" + integers,
            bind_store_and_tell);

  table.add("cp.async.bulk.commit_group",
            [](const Modifiers&) { return committing(exec::Queue::kBulk); });
  table.add("cp.async.bulk.wait_group.read",
            [](const Modifiers&) { return awaiting(exec::Queue::kBulkReads); });
  table.add("cp.async.bulk.wait_group", Cost(Unit::kAwait).on(exec::Queue::kBulk),
            ordering(wait_for_writes, Flow::kOrdered, {source(Type::kUnsigned)}));
}};

}  // namespace

Semantics bulk_form(exec::Handler handler, const Modifiers& modifiers, std::vector<Slot> slots,
                    u16 flags) {
  Reduction reduction = Reduction::of(modifiers);
  reduction.flags = flags;
  if (modifiers.has("multicast::cluster")) {
    reduction.flags |= kMulticast;
    slots.push_back(source(Type::kUnsigned));
  }
  return hinted(ordering(handler, Flow::kSignal, std::move(slots))
                    .with_mode(std::bit_cast<u32>(reduction))
                    .costing(Unit::kBulk),
                modifiers);
}

LaneMask storing_lanes(const Context& context, const MicroOp& op, LaneMask mask) {
  if (!std::bit_cast<Reduction>(op.mode).is_copy()) return mask;
  const u32 first = std::countr_zero(mask);
  for (u32 source = 0; source < op.source_count; ++source) {
    for (const u32 lane : SetBits(mask)) {
      if (read_lane(context, op, source, lane) != read_lane(context, op, source, first))
        return mask;
    }
  }
  return kLaneBit[first];
}

void show_bulk(const Context& context, const MicroOp& op, const observe::BulkRange& range) {
  if (context.observer != nullptr) context.observer->on_bulk(context, op, range);
}

void deliver_load(Context& context, const MicroOp& op, BulkAccess& access,
                  const observe::BulkRange& to, u32 mbarrier_source, u32 bytes,
                  const std::function<void(std::byte*)>& fill) {
  const u32 lane = to.lane;
  const bool is_multicast = (std::bit_cast<Reduction>(op.mode).flags & kMulticast) != 0;
  const u16 ranks =
      is_multicast ? Reader<u32>(context, op, op.source_count - 1)[lane] : 1U << to.rank;
  SharedPlace mbarrier = locate_mbarrier(context, op, mbarrier_source, lane);
  std::vector<exec::Signal> signals;
  for (const u32 each : SetBits(ranks)) {
    fill(exec::locate_shared(context, op, lane, context.block->address_in(each, 0), 0, 1).data);
    show_bulk(context, op, {lane, each, to.offset, to.bytes, mbarrier.offset});
    if (is_multicast) mbarrier.rank = each;
    signals.push_back(bytes_have_come(context, mbarrier, bytes));
  }
  access.start(bytes, std::move(signals));
}

}  // namespace warpsim::isa
