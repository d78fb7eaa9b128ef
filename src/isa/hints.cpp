// Instructions that let the hardware be faster and never change a result. They take an issue slot,
// and the model does not act on them.
#include "isa/lanewise.h"

namespace warpsim::isa {
namespace {

Semantics hint(std::vector<Slot> slots) {
  return {.handlers = exec::scalar([](Context&, const MicroOp&, LaneMask) {}),
          .slots = std::move(slots),
          .effect = Effect::kUsesLanes};
}

const Family kHints{[](Table& table) {
  table.add("prefetch{.global|.local}(.L1|.L2|.L2::evict_last|.L2::evict_normal)", Unit::kAdd,
            hint({address(Space::kGeneric)}));
  table.add("prefetchu.L1", Unit::kAdd, hint({address(Space::kGeneric)}));
  // Grids of one stream never overlap here, so there is nothing to start early or to wait for.
  table.since(90);
  table.add("griddepcontrol(.launch_dependents|.wait)", Unit::kUniform, hint({}));
}};

}  // namespace
}  // namespace warpsim::isa
