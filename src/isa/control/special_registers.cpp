// Special registers. Each is a row whose opcode is the register's name.
#include "exec/block.h"
#include "exec/frequency.h"
#include "isa/lanewise.h"

namespace warpsim::isa {
namespace {

using exec::Constant;
using exec::LaunchFact;

// `F(context, mode, lane)` gives the value.
template <class F>
void read(Context& context, const MicroOp& op, LaneMask mask) {
  using T = decltype(F{}(context, 0, 0));
  Lanes<T> values;
  for (u32 lane = 0; lane < kWarpSize; ++lane) values[lane] = F{}(context, op.mode, lane);
  write_lanes<T>(context, op.result(), mask, [&values](u32 lane) { return values[lane]; });
}

template <class F>
Semantics reading(F /*function*/) {
  return {exec::vectorised<read<F>>(), {result(Type::kUnsigned)}, Unit::kSpecialRegister};
}

// `F(context)` gives the value.
template <class F>
Semantics reading_time(F /*function*/) {
  using T = std::invoke_result_t<F, Context&>;
  const exec::Handler handler = [](Context& context, const MicroOp& op, LaneMask mask) {
    const T value = F{}(context);
    write_lanes<T>(context, op.result(), mask, [value](u32) { return value; });
  };
  return {.handlers = exec::scalar(handler),
          .slots = {result(kTypeOf<T>)},
          .flow = Flow::kOrdered,
          .effect = Effect::kOrders};
}

void add_constant(Table& table, std::string_view name, Constant constant) {
  table.add(name, {}, {.constant = constant});
}

void add_fact(Table& table, std::string_view name, LaunchFact fact, u32 axis = 0) {
  add_constant(table, name,
               {.source = Constant::Source::kLaunch, .value = static_cast<u64>(fact) + axis});
}

u32 along(Dim3 point, u32 axis) { return axis == 0 ? point.x : axis == 1 ? point.y : point.z; }

void define_positions(Table& table) {
  const Semantics thread = reading([](const Context& context, u32 axis, u32 lane) {
    return context.grid->thread_ids(context.warp->index(), axis)[lane];
  });
  const Semantics block = reading(
      [](const Context& context, u32 axis, u32) { return along(context.block->id(), axis); });
  for (u32 axis = 0; axis < 3; ++axis) {
    const std::string suffix{'.', static_cast<char>('x' + axis)};
    table.add("%tid" + suffix, thread.cost, Semantics(thread).with_mode(axis));
    table.add("%ctaid" + suffix, block.cost, Semantics(block).with_mode(axis));
    add_fact(table, "%ntid" + suffix, LaunchFact::kBlockX, axis);
    add_fact(table, "%nctaid" + suffix, LaunchFact::kGridX, axis);
  }
}

void define_clusters(Table& table) {
  const Semantics outer = reading([](const Context& context, u32 axis, u32) {
    return along(context.block->id(), axis) / along(context.grid->launch.cluster, axis);
  });
  const Semantics inner = reading([](const Context& context, u32 axis, u32) {
    return along(context.block->id(), axis) % along(context.grid->launch.cluster, axis);
  });
  table.since(90);
  for (u32 axis = 0; axis < 3; ++axis) {
    const std::string suffix{'.', static_cast<char>('x' + axis)};
    table.add("%clusterid" + suffix, outer.cost, Semantics(outer).with_mode(axis));
    table.add("%cluster_ctaid" + suffix, inner.cost, Semantics(inner).with_mode(axis));
    add_fact(table, "%nclusterid" + suffix, LaunchFact::kClustersX, axis);
    add_fact(table, "%cluster_nctaid" + suffix, LaunchFact::kClusterX, axis);
  }
  table.add("%cluster_ctarank", Unit::kSpecialRegister,
            reading([](const Context& context, u32, u32) { return context.block->rank(); }));
  add_fact(table, "%cluster_nctarank", LaunchFact::kClusterBlocks);
  add_constant(table, "%is_explicit_cluster",
               {.source = Constant::Source::kLaunch,
                .width = exec::Width::kPredicate,
                .value = static_cast<u64>(LaunchFact::kIsClusterExplicit)});
}

void define_places(Table& table) {
  const auto add = [&table](std::string_view name, auto function) {
    table.add(name, Unit::kSpecialRegister, reading(function));
  };
  add("%laneid", [](const Context&, u32, u32 lane) { return lane; });
  add("%lanemask_eq", [](const Context&, u32, u32 lane) { return kLaneBit[lane]; });
  add("%lanemask_lt", [](const Context&, u32, u32 lane) { return kLaneBit[lane] - 1; });
  add("%lanemask_le", [](const Context&, u32, u32 lane) { return 2 * kLaneBit[lane] - 1; });
  add("%lanemask_ge", [](const Context&, u32, u32 lane) { return -kLaneBit[lane]; });
  add("%lanemask_gt", [](const Context&, u32, u32 lane) { return -(2 * kLaneBit[lane]); });
  add("%warpid", [](const Context& context, u32, u32) { return context.warp->slot; });
  add("%smid", [](const Context& context, u32, u32) { return context.block->sm(); });
  add_fact(table, "%nwarpid", LaunchFact::kWarpsPerSm);
  add_fact(table, "%nsmid", LaunchFact::kSms);
  add_fact(table, "%gridid", LaunchFact::kGridId);
  add_fact(table, "%dynamic_smem_size", LaunchFact::kDynamicShared);
  add_fact(table, "%total_smem_size", LaunchFact::kTotalShared);
  add_fact(table, "%aggr_smem_size", LaunchFact::kAggregateShared);
  for (const std::string name : {"%tid", "%ntid", "%ctaid", "%nctaid"})
    add_constant(table, name + ".w", {.value = 0});
  // As an H100 reports them; cooperative groups keep their scratch there.
  add_constant(table, "%reserved_smem_offset_begin", {.value = 0});
  add_constant(table, "%reserved_smem_offset_end", {.value = 288});
  add_constant(table, "%reserved_smem_offset_cap", {.value = 1024});
  add_constant(table, "%reserved_smem_offset_0", {.value = 0});
  add_constant(table, "%reserved_smem_offset_1", {.value = 0});
  for (u32 index = 0; index < exec::Launch{}.environment.size(); ++index)
    add_fact(table, fmt::format("%envreg{}", index), LaunchFact::kEnvironment, index);
  // Only a graph that a kernel can launch has a handle here, and those are refused.
  add_constant(table, "%current_graph_exec", {.width = exec::Width::kWide, .value = 0});
}

u64 cycle(const Context& context) { return context.clock->now(*context.warp).number; }

// An engine's clock may not know of the dips before the launch, which other engines had.
u64 nanoseconds(const Context& context) {
  const exec::Frequency& frequency = context.clock->frequency();
  const auto [cycle, time] = context.grid->origin;
  return (time + frequency.time_at(context.clock->now(*context.warp)) - frequency.time_at(cycle)) /
         std::chrono::nanoseconds(1);
}

void define_clocks(Table& table) {
  const auto add = [&table](std::string_view name, auto function) {
    table.add(name, Unit::kInteger, reading_time(function));
  };
  add("%clock64", [](const Context& context) { return cycle(context); });
  add("%clock", [](const Context& context) -> u32 { return cycle(context); });
  add("%clock_hi", [](const Context& context) -> u32 { return cycle(context) >> 32; });
  add("%globaltimer", [](const Context& context) { return nanoseconds(context); });
  add("%globaltimer_lo", [](const Context& context) -> u32 { return nanoseconds(context); });
  add("%globaltimer_hi", [](const Context& context) -> u32 { return nanoseconds(context) >> 32; });
}

const Family kSpecialRegisters{[](Table& table) {
  define_positions(table);
  define_places(table);
  define_clocks(table);
  define_clusters(table);
}};

}  // namespace
}  // namespace warpsim::isa
