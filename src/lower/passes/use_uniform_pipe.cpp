// From sm_75 on, a warp has registers and a pipe for values that are the same in all its lanes.
// ptxas uses them, where the lanes run together, for integer work on parameters and block numbers
// that no comparison needs, and for reads of constant memory.
#include <algorithm>
#include <set>

#include "lower/control_flow.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

bool is_integer_work(const Instruction& instruction) {
  return instruction.is<"add", "sub.", "mul.", "mad.", "lea.", "shl.", "shr.", "and.b", "or.b",
                        "xor.b">() &&
         std::ranges::all_of(instruction.cost.parts(), [](const Cost::Part& part) {
           return part.unit >= Unit::kAdd && part.unit <= Unit::kMultiplyWide;
         });
}

// A fixed place in constant memory is an operand before sm_90, and then a fetch of two words.
void read_fixed_constants(Block& block, const Target& target) {
  std::set<u64> fetched;
  for (Instruction& load : block.code) {
    if (!load.is<"ld.">() || !load.issues(Unit::kConstant) || !load.sources[0].is_literal())
      continue;
    const u64 pair = (load.sources[0].constant.value + load.immediate) / 8;
    const bool is_fetched = target.architecture >= 90 && fetched.insert(pair).second;
    load.cost = Cost(Unit::kUniform, is_fetched ? (load.form->access_bytes + 7) / 8 : 0);
  }
}

void run(Function& function, const Target& target) {
  for (Block& block : function.blocks) read_fixed_constants(block, target);
  if (target.architecture < 75) return;
  const Divergence divergence(function);
  std::vector<bool> is_in_lanes(function.registers.size());
  for (const Block& block : function.blocks) {
    for (const Instruction& instruction : block.code) {
      if (instruction.is<"setp.">())
        instruction.for_each_read([&](Register reg) { is_in_lanes[reg] = true; });
    }
  }
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (Instruction& instruction : function.blocks[id].code) {
      if (instruction.results.empty()) continue;
      const Register result = instruction.results[0];
      bool fits = divergence.is_convergent(id) && divergence.is_uniform({result}) &&
                  !is_in_lanes[result] && !instruction.is_guarded();
      instruction.for_each_read([&](Register reg) { fits &= !is_in_lanes[reg]; });
      if (fits && (is_integer_work(instruction) || instruction.issues(Unit::kConstant))) {
        instruction.cost = Cost(Unit::kUniform, static_cast<u8>(instruction.cost.instructions()));
      } else if (!fits || !(instruction.cost.is_free() || instruction.is<"%", "ld.const">())) {
        for (const Register reg : instruction.results) is_in_lanes[reg] = true;
      }
    }
  }
}

const Pass kPass{"lower.use_uniform_pipe",
                 "Moves work that is the same in all lanes to its own pipe", run};

}  // namespace
}  // namespace warpsim::lower
