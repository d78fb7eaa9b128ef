// A copy costs nothing if one register can hold both its source and its result. This charges the
// others: those that give a variable a number, or a value that is needed again.
#include <algorithm>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// A pointer that a loop advances is two variables to ptxas, which then must bring them together.
// That takes none to two moves (`moves_of_pointers` of bench/lowering).
bool advances_pointer(const Instruction& instruction, const Function& function) {
  return instruction.is_integer_add() && instruction.sources[0].reg == instruction.results[0] &&
         function.width_of(instruction.sources[0]) == Width::kWide && !instruction.cost.is_free();
}

void run(Function& function, const Target& target) {
  const Definitions definitions(function);
  const Liveness liveness(function);
  std::vector<bool> is_live(function.registers.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const Register reg : liveness.at_end[id]) is_live[reg] = true;
    u32 zeros = 0;
    std::vector<Instruction>& code = function.blocks[id].code;
    std::for_each(code.rbegin(), code.rend(), [&](Instruction& instruction) {
      if (instruction.is_copy() && !definitions.is_stable({instruction.results[0]}) &&
          is_live[instruction.results[0]]) {
        const Value& source = instruction.sources[0];
        const bool is_wide = function.width_of(source) == Width::kWide;
        if (source.is_literal() && source.number() == 0) {
          // One instruction clears a pair, and of many words most lie in pairs (`moves_of_zero`).
          constexpr u32 kUnpaired = 8;
          zeros += is_wide ? 0 : 1;
          if (is_wide || zeros <= kUnpaired || zeros % 2 == 0) instruction.cost = Unit::kAdd;
        } else if (!source.is_register() || is_live[source.reg] || instruction.is_guarded()) {
          instruction.cost = Cost(Unit::kAdd).beside(Unit::kAdd, is_wide ? 1 : 0);
        }
      } else if (target.architecture >= 90 && advances_pointer(instruction, function)) {
        instruction.precede(Unit::kAdd, 1);
      }
      if (instruction.overwrites()) {
        for (const Register reg : instruction.results) is_live[reg] = false;
      }
      instruction.for_each_read([&](Register reg) { is_live[reg] = true; });
    });
    for (const Register reg : liveness.at_start[id]) is_live[reg] = false;
  }
}

const Pass kPass{"charge_moves", run};

}  // namespace
}  // namespace warpsim::lower
