// Instructions that let the hardware be faster and never change a result. They take an issue slot,
// and the model does not act on them.
#include "isa/control/ordering.h"

namespace warpsim::isa {
namespace {

void do_nothing(Context& /*context*/, const MicroOp& /*op*/, LaneMask /*mask*/) {}

Semantics hint(std::vector<Slot> slots) {
  return {.handlers = exec::scalar(do_nothing),
          .slots = std::move(slots),
          .effect = Effect::kUsesLanes};
}

const Family kHints{[](Table& table) {
  table.add("prefetch{.global|.local}(.L1|.L2|.L2::evict_last|.L2::evict_normal)", Unit::kAdd,
            hint({address(Space::kGeneric)}));
  table.add("prefetchu.L1", Unit::kAdd, hint({address(Space::kGeneric)}));
  const Slot number = source(Type::kUnsigned);
  table.add("pmevent{.mask}", Unit::kUniform, hint({number}));

  table.since(80);
  // A policy is only ever handed on as a hint.
  const Semantics policy = per_lane([](u32) { return u64{0}; });
  const std::string priorities =
      "{.L2::evict_last|.L2::evict_normal|.L2::evict_first|.L2::evict_unchanged}"
      "{.L2::evict_first|.L2::evict_unchanged}.b64";
  table.add("createpolicy.fractional" + priorities, Unit::kUniform,
            with_slots(policy, {result(Type::kWide), optional_source(Type::kFloat, 0)}));
  table.add("createpolicy.range{.global}" + priorities, Unit::kUniform,
            with_slots(policy, {result(Type::kWide), address(Space::kGlobal), number, number}));
  table.add("createpolicy.cvt.L2.b64", Unit::kUniform,
            with_slots(policy, {result(Type::kWide), source(Type::kWide)}));
  table.add("applypriority{.global}.L2::evict_normal", Unit::kAdd,
            hint({address(Space::kGlobal), number}));
  // What was discarded may read as anything, and so as what it was.
  table.add("discard{.global}.L2", Unit::kAdd, hint({address(Space::kGlobal), number}));

  table.since(90);
  // Only the cycle model lets the grids of a stream overlap, and it acts on these two.
  table.add("griddepcontrol.launch_dependents", Unit::kAllowGrid, ordering(do_nothing, Flow::kNext));
  table.add("griddepcontrol.wait", Unit::kAwaitGrid, ordering(do_nothing, Flow::kOrdered));
  table.add("prefetch{.const|.param}.tensormap", Unit::kUniform, hint({address(Space::kGeneric)}));
  table.add("cp.async.bulk.prefetch.L2.global{.L2::cache_hint}", Unit::kUniform,
            hint({address(Space::kGlobal), number, kHint}));
  // A block's registers are all its own from its start, however its warps share them out.
  table.add("setmaxnreg(.inc|.dec).sync.aligned.u32", Unit::kUniform, hint({number}));
}};

}  // namespace
}  // namespace warpsim::isa
