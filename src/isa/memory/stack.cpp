// `alloca`, and saving and restoring the stack pointer.
#include "exec/block.h"
#include "isa/control/ordering.h"

namespace warpsim::isa {
namespace {

using exec::DynamicStack;

DynamicStack& stack_of(Context& context) {
  std::unique_ptr<DynamicStack>& stack = context.warp->dynamic_stack;
  if (!stack) stack = std::make_unique<DynamicStack>(context.grid->launch.stack_limit);
  return *stack;
}

template <class T>
void save(Context& context, const MicroOp& op, LaneMask mask) {
  const DynamicStack& stack = stack_of(context);
  write_lanes<T>(context, op.result(), mask,
                 [&](u32 lane) -> T { return DynamicStack::kBase + stack.used[lane]; });
}

void restore(Context& context, const MicroOp& op, LaneMask mask) {
  for (const u32 lane : SetBits(mask))
    stack_of(context).used[lane] = read_lane(context, op, 0, lane) - DynamicStack::kBase;
}

template <class T>
void allocate(Context& context, const MicroOp& op, LaneMask mask) {
  DynamicStack& stack = stack_of(context);
  for (const u32 lane : SetBits(mask)) {
    const u64 bytes = read_lane(context, op, 0, lane);
    const u64 start =
        round_up<u64>(stack.used[lane], std::max(Reader<u32>(context, op, 1)[lane], 8U));
    if (start > stack.bytes || bytes > stack.bytes - start) {
      context.fault(Status::kIllegalAddress, op, lane,
                    fmt::format("stack overflow; the limit is {} bytes a thread", stack.bytes));
    }
    stack.used[lane] = start + bytes;
    write_lane<T>(context, op.result(), lane, DynamicStack::kBase + start);
  }
}

const Family kStack{[](Table& table) {
  for_types<u32, u64>([&]<class T>(T, const TypeNames& t) {
    const Type type = kTypeOf<T>;
    table.add("stacksave" + t.own, Unit::kAdd, ordering(save<T>, Flow::kNext, {result(type)}));
    table.add("stackrestore" + t.own, Unit::kAdd, ordering(restore, Flow::kNext, {source(type)}));
    table.add("alloca" + t.own, Cost(Unit::kAdd).then(Unit::kInteger),
              ordering(allocate<T>, Flow::kNext,
                       {result(type), source(type), optional_source(Type::kUnsigned, 8)}));
  });
}};

}  // namespace
}  // namespace warpsim::isa
