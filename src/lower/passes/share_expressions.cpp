// Computes once what the PTX computes twice, and loads once what it loads twice in a block with no
// store between. The instructions that this leaves unread stay, for remove_dead_code.
#include <algorithm>
#include <numeric>
#include <tuple>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

using Expression = std::tuple<std::string_view, u32, s64, std::vector<Value>>;
using Known = std::map<Expression, Register>;

bool is_candidate(const Instruction& instruction, const Definitions& definitions) {
  return instruction.form->effect <= Effect::kReads && instruction.results.size() == 1 &&
         definitions.is_stable({instruction.results[0]}) && !instruction.cost.is_free() &&
         std::ranges::all_of(instruction.sources,
                             [&](const Value& value) { return definitions.is_stable(value); });
}

void run(Function& function, const Target& /*target*/) {
  const Definitions definitions(function);
  const Dominators dominators(function);
  std::vector<Register> originals(function.registers.size());
  std::iota(originals.begin(), originals.end(), 0);
  const auto replace = [&originals](Value& value) {
    if (value.is_register()) value.reg = originals[value.reg];
  };
  Known computed;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Known loaded;
    for (Instruction& instruction : function.blocks[id].code) {
      std::ranges::for_each(instruction.sources, replace);
      replace(instruction.guard);
      if (instruction.form->effect > Effect::kReads) loaded.clear();
      if (!is_candidate(instruction, definitions)) continue;
      // There are few predicates, so ptxas compares again rather than hold one across blocks.
      const Register result = instruction.results[0];
      const bool is_local = instruction.form->effect != Effect::kNone ||
                            function.registers[result] == Width::kPredicate;
      Register& earlier = (is_local ? loaded : computed)
                              .try_emplace({instruction.name(), instruction.mode,
                                            instruction.immediate, instruction.sources},
                                           result)
                              .first->second;
      if (!dominators.dominates(definitions.position_of(earlier).block, id)) earlier = result;
      originals[result] = earlier;
    }
  }
}

const Pass kPass{"lower.share_expressions", "Drops repeated computations and loads", run};

}  // namespace
}  // namespace warpsim::lower
