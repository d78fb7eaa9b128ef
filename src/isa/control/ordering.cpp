#include "isa/control/ordering.h"

#include <algorithm>

#include "exec/access.h"
#include "exec/frequency.h"

namespace warpsim::isa {
namespace {

void show_in_queue(const Context& context, const MicroOp& op, Sync::Kind kind, u32 groups_left) {
  if (context.observer == nullptr) return;
  exec::show_sync(context, op,
                  {kind, context.grid->kernel().infos[op.index].cost.queue(), groups_left});
}

void commit(Context& context, const MicroOp& op, LaneMask /*mask*/) { show_commit(context, op); }

void await(Context& context, const MicroOp& op, LaneMask /*mask*/) {
  show_await(context, op, record_await(context, op));
}

}  // namespace

Semantics ordering(exec::Handler handler, Flow flow, std::vector<Slot> slots) {
  return {.handlers = exec::scalar(handler),
          .slots = std::move(slots),
          .flow = flow,
          .effect = Effect::kOrders};
}

Semantics committing(exec::Queue queue) {
  return ordering(commit, Flow::kNext).costing(Cost(Unit::kCommit).on(queue));
}

Semantics awaiting(exec::Queue queue) {
  return ordering(await, Flow::kNext, {source(Type::kUnsigned)})
      .costing(Cost(Unit::kAwait).on(queue));
}

u32 record_await(Context& context, const MicroOp& op) {
  const u32 groups = std::min(Reader<u32>(context, op, 0)[0], 1000U);
  if (context.trace != nullptr) context.trace->records.back().leave_groups(groups);
  return groups;
}

void show_commit(const Context& context, const MicroOp& op) {
  show_in_queue(context, op, Sync::Kind::kCommit, 0);
}

void show_await(const Context& context, const MicroOp& op, u32 groups_left) {
  show_in_queue(context, op, Sync::Kind::kAwait, groups_left);
}

Cycles cycles_of(const Context& context, u32 nanoseconds) {
  constexpr Cycles kMany{1'000'000};
  return {Time(std::chrono::nanoseconds(nanoseconds)) * kMany.count /
          context.clock->frequency().time_of(kMany)};
}

u64 read_lane(const Context& context, const MicroOp& op, u32 source, u32 lane) {
  return op.source(source).width == exec::Width::kWide ? Reader<u64>(context, op, source)[lane]
                                                       : Reader<u32>(context, op, source)[lane];
}

u64 address_of_lane(const Context& context, const MicroOp& op, u32 source, u32 lane) {
  const u64 address = read_lane(context, op, source, lane) + (source == 0 ? op.immediate : 0);
  return op.source(source).width == exec::Width::kWide ? address : static_cast<u32>(address);
}

exec::SharedPlace locate_mbarrier(Context& context, const MicroOp& op, u32 source, u32 lane) {
  return exec::locate_shared(context, op, lane, address_of_lane(context, op, source, lane),
                             sizeof(exec::Mbarrier), sizeof(exec::Mbarrier));
}

}  // namespace warpsim::isa
