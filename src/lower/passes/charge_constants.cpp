// Adds the instructions that fetch constants, as costs alone. Every kernel sets up its stack
// pointer; from sm_90 on, parameters and launch sizes are no longer free operands.
#include <set>

#include "lower/pass.h"

namespace warpsim::lower {
namespace {

void charge(Instruction& instruction, u32 count) {
  const Cost own = instruction.cost;
  instruction.cost =
      Cost().beside(Unit::kUniform, std::min(count, 255U)).then(own).on(own.queue(), own.work());
}

void run(Function& function, const Target& target) {
  // From sm_80 on, a descriptor for global memory too.
  u32 at_entry = !function.is_kernel ? 0 : target.architecture >= 80 ? 2 : 1;
  Instruction* first = nullptr;
  std::set<exec::Constant> fetched;
  for (Block& block : function.blocks) {
    for (Instruction& instruction : block.code) {
      if (instruction.cost.is_free()) continue;
      if (first == nullptr && !block.in_loop) first = &instruction;
      u32 count = 0;
      for (const Value& value : instruction.sources) {
        const bool is_fetched =
            target.architecture >= 90 && !value.is_register() && !value.is_literal();
        if (is_fetched && fetched.insert(value.constant).second)
          ++(block.in_loop ? at_entry : count);
      }
      charge(instruction, count);
    }
  }
  if (first != nullptr) charge(*first, at_entry);
}

const Pass kPass{"charge_constants", run};

}  // namespace
}  // namespace warpsim::lower
