// Computes once what the PTX computes twice, and loads once what it loads twice in a block with no
// store between. The instructions that this leaves unread stay, for remove_dead_code.
#include <algorithm>
#include <numeric>
#include <tuple>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// The fourth is how often its sources have been written, where they are variables.
using Expression = std::tuple<std::string_view, u32, s64, u32, std::vector<Value>>;
using Known = std::map<Expression, Register>;

bool is_candidate(const Instruction& instruction, const Definitions& definitions) {
  return instruction.form->effect <= Effect::kReads && instruction.results.size() == 1 &&
         definitions.is_stable({instruction.results[0]}) && !instruction.cost.is_free();
}

// Inline assembly takes and gives a predicate as a word: `selp 1, 0, p`, then a test against 0.
std::optional<Register> predicate_behind(const Instruction& test, const Definitions& definitions) {
  if (!equals<"setp.ne.b32", "setp.ne.u32", "setp.ne.s32", "setp.eq.b32", "setp.eq.u32",
              "setp.eq.s32">(test.name()) ||
      test.sources[1] != Value::literal(0)) {
    return std::nullopt;
  }
  const Instruction* choice = definitions.of(test.sources[0]);
  const bool is_plain = choice != nullptr && choice->is<"selp.b32", "selp.u32", "selp.s32">() &&
                        choice->sources[0].is_literal() && choice->sources[0].number() != 0 &&
                        choice->sources[1] == Value::literal(0);
  if (!is_plain || definitions.of(choice->sources[2]) == nullptr) return std::nullopt;
  return choice->sources[2].reg;
}

void run(Function& function, const Target& target) {
  const Definitions definitions(function);
  const Dominators dominators(function);
  std::vector<Register> originals(function.registers.size());
  std::iota(originals.begin(), originals.end(), 0);
  const auto replace = [&originals](Value& value) {
    if (value.is_register()) value.reg = originals[value.reg];
  };
  Known computed;
  std::vector<u32> writes(function.registers.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Known loaded;
    for (Instruction& instruction : function.blocks[id].code) {
      std::ranges::for_each(instruction.sources, replace);
      replace(instruction.guard);
      if (instruction.form->effect > Effect::kReads) loaded.clear();
      for (const Register reg : instruction.results) ++writes[reg];
      if (!is_candidate(instruction, definitions)) continue;
      if (const std::optional<Register> predicate = predicate_behind(instruction, definitions)) {
        if (instruction.is<"setp.ne.">()) {
          originals[instruction.results[0]] = *predicate;
        } else {
          instruction.become(target.forms["not.pred"], {{*predicate}});
        }
        continue;
      }
      u32 version = 0;
      for (const Value& value : instruction.sources)
        version += definitions.is_stable(value) ? 0 : writes[value.reg] + 1;
      // There are few predicates, so ptxas compares again rather than hold one across blocks.
      const Register result = instruction.results[0];
      const bool is_local = instruction.form->effect != Effect::kNone || version != 0 ||
                            function.registers[result] == Width::kPredicate;
      Register& earlier = (is_local ? loaded : computed)
                              .try_emplace({instruction.name(), instruction.mode,
                                            instruction.immediate, version, instruction.sources},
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
