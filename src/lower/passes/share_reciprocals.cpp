// A division of words is three steps: the divisor's reciprocal, an estimate of the quotient, and
// its correction. Divisions by one divisor share the first, and `div` and `rem` of one pair the
// second.
#include <tuple>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

Cost cost_of(const Instruction& division, bool has_reciprocal, bool has_estimate) {
  const u8 sign = ends_with<"s32">(division.name()) ? 1 : 0;
  const u8 quotient = division.is<"div.">() ? 1 : 0;
  Cost cost;
  if (!has_reciprocal) {
    cost = Cost(Unit::kSpecial, 3).beside(Unit::kInteger, 1 + sign).then(Unit::kMultiplyWide);
  }
  // The adds and multiplies of all three steps are listed together.
  u8 adds = 2 + quotient + sign;
  u8 logic = 2 + sign + sign * quotient;
  if (!has_reciprocal) adds += 4;
  if (!has_estimate) {
    cost = cost.then(Unit::kMultiplyWide).then(Unit::kMultiply);
    adds += 1;
    logic += 1 + sign;
  }
  const u8 off_chain = has_reciprocal ? quotient : 1 + quotient;
  return cost.then(Unit::kCondition, 2)
      .beside(Unit::kAdd, off_chain)
      .beside(Unit::kInteger, logic - 2)
      .then(Unit::kAdd, adds - off_chain);
}

void run(Function& function, const Target& /*target*/) {
  const Definitions definitions(function);
  const Dominators dominators(function);
  std::map<std::tuple<bool, Value, std::optional<Value>>, BlockId> done;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (Instruction& instruction : function.blocks[id].code) {
      // Nothing is held across the call of a slow path.
      if (instruction.issues(Unit::kBranch) && !instruction.is_jump()) done.clear();
      if (!instruction.is<"div.u32", "div.s32", "rem.u32", "rem.s32">()) continue;
      const Value& divisor = instruction.sources[1];
      const auto was_done = [&](std::optional<Value> dividend) {
        if (!definitions.is_stable(divisor) || !definitions.is_stable(dividend.value_or(divisor)))
          return false;
        const auto [known, is_new] =
            done.try_emplace({ends_with<"s32">(instruction.name()), divisor, dividend}, id);
        if (!is_new && dominators.dominates(known->second, id)) return true;
        known->second = id;
        return false;
      };
      instruction.cost =
          cost_of(instruction, was_done(std::nullopt), was_done(instruction.sources[0]));
    }
  }
}

const Pass kPass{"lower.share_reciprocals", "Lets integer divisions by one value share their work",
                 run};

}  // namespace
}  // namespace warpsim::lower
