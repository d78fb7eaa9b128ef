// `cp.async`: each lane copies a few bytes from global to shared memory.
#include <cstring>

#include "exec/access.h"
#include "isa/control/ordering.h"
#include "isa/memory/hints.h"
#include "isa/memory/places.h"

namespace warpsim::isa {
namespace {

// The data reaches shared memory through a port of its own, and so takes no passes.
void record_target(Context& context, const MicroOp& op, LaneMask reading) {
  if (context.grid->kernel().infos[op.index].cost.parts().back().unit != Unit::kCopyPastL1) return;
  const Places<u64> from(context.lanes<u64>(op.source(1)), 0, kAllLanes);
  const Places<u32> to(context, op, kAllLanes);
  context.addresses->split_copy(*context.trace, from.offsets, to.offsets, reading);
}

// Its sources are the two addresses, the size, and then how much to read or whether to read none.
void copy(Context& context, const MicroOp& op, LaneMask mask) {
  const u32 bytes = Reader<u32>(context, op, 2)[0];
  if (bytes != 4 && bytes != 8 && bytes != 16) {
    context.fault(Status::kIllegalInstruction, op, std::countr_zero(mask),
                  fmt::format("cp.async of {} bytes; it copies 4, 8 or 16", bytes));
  }
  Lanes<u32> lengths;
  if (op.source(3).width == exec::Width::kPredicate) {
    const Reader<bool> ignores(context, op, 3);
    for (u32 lane = 0; lane < kWarpSize; ++lane) lengths[lane] = ignores[lane] ? 0 : bytes;
  } else {
    const Reader<u32> asked(context, op, 3);
    for (u32 lane = 0; lane < kWarpSize; ++lane) lengths[lane] = std::min(asked[lane], bytes);
  }
  LaneMask reading = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) reading |= kLaneBit[lane] & -u32{lengths[lane] != 0};
  reading &= mask;

  Places<u64> from(context.lanes<u64>(op.source(1)), 0, reading != 0 ? reading : mask);
  if (reading != 0 && !locate(context, op, reading, {Space::kGlobal, bytes}, from)) return;
  if (context.trace != nullptr) record_target(context, op, reading);
  Places<u32> to(context, op, mask);
  exec::Trace* const trace = std::exchange(context.trace, nullptr);
  locate(context, op, mask, {Space::kShared, bytes, exec::Intent::kWrite}, to);
  context.trace = trace;
  const auto copy_lanes = [&](auto size) {
    for (const u32 lane : SetBits(mask)) {
      std::byte* place = to.base + to.offsets[lane];
      if (lengths[lane] == size) [[likely]] {
        std::memcpy(place, exec::host_pointer(from.offsets[lane]), size);
        continue;
      }
      std::memset(place, 0, size);
      if (lengths[lane] != 0)
        std::memcpy(place, exec::host_pointer(from.offsets[lane]), lengths[lane]);
    }
  };
  bytes == 16 ? copy_lanes(std::integral_constant<u32, 16>())
              : with_constant_size(bytes, copy_lanes);
}

Semantics copying(const Modifiers& modifiers, Slot length) {
  Semantics semantics{
      .handlers = exec::vectorised<copy>(),
      .slots = {address(Space::kShared), address(Space::kGlobal), source(Type::kUnsigned), length},
      .cost = modifiers.has("cg") ? Unit::kCopyPastL1 : Unit::kCopy,
      .effect = Effect::kWrites,
      .space = Space::kGeneric};
  return hinted(std::move(semantics), modifiers);
}

// The hint is the last operand, so with it a fourth operand is no length.
void copy_whole(Context& context, const MicroOp& op, LaneMask mask) {
  const exec::Operand operands[] = {op.source(0), op.source(1), op.source(2), op.source(2)};
  MicroOp whole = op;
  whole.operands = operands;
  copy(context, whole, mask);
}

void record_await_all(Context& context, const MicroOp& op, LaneMask /*mask*/) {
  show_commit(context, op);
  show_await(context, op, 0);
  if (context.trace != nullptr) context.trace->records.back().leave_groups(exec::Record::kAllWork);
}

const Family kAsyncCopy{[](Table& table) {
  const std::string pattern =
      "cp.async(.ca|.cg)(.shared|.shared::cta).global{.L2::cache_hint}{.L2::64B|.L2::128B|.L2::"
      "256B}";
  table.since(80);
  table.add(pattern, [](const Modifiers& modifiers) {
    Semantics semantics = copying(modifiers, {});
    semantics.handlers = exec::vectorised<copy_whole>();
    semantics.slots.erase(semantics.slots.begin() + 3);
    return semantics;
  });
  for (const Type type : {Type::kUnsigned, Type::kPredicate})
    table.add(pattern,
              [type](const Modifiers& modifiers) { return copying(modifiers, source(type)); });

  constexpr exec::Queue kQueue = exec::Queue::kCopies;
  table.add("cp.async.commit_group", [](const Modifiers&) { return committing(kQueue); });
  table.add("cp.async.wait_group", [](const Modifiers&) { return awaiting(kQueue); });
  table.add("cp.async.wait_all", [](const Modifiers&) {
    return ordering(record_await_all, Flow::kNext).costing(Cost(Unit::kAwait).on(kQueue));
  });
}};

}  // namespace
}  // namespace warpsim::isa
