// A division of words is three steps: the divisor's reciprocal, an estimate of the quotient, and
// its correction. Divisions by one divisor share the first, and `div` and `rem` of one pair the
// second. A loop of one block has the first done before it.
#include <algorithm>
#include <tuple>

#include "lower/control_flow.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// The reciprocal alone, where it is made before a loop.
Cost reciprocal_cost(u8 sign) {
  return Cost(Unit::kSpecial, 3)
      .beside(Unit::kInteger, 1 + sign)
      .beside(Unit::kMultiply, 2)
      .beside(Unit::kAdd, 3);
}

// `expansions.py` of bench/lowering compares the counts.
Cost cost_of(const Instruction& division, bool has_reciprocal, bool has_estimate) {
  const u8 sign = ends_with<"s32">(division.name()) ? 1 : 0;
  const u8 quotient = division.is<"div.">() ? 1 : 0;
  // A number needs no test for zero, no sign and no negation.
  const bool by_number = division.sources[1].is_literal();
  Cost cost;
  if (!has_reciprocal) {
    cost = Cost(Unit::kSpecial, 3)
               .beside(Unit::kInteger, by_number ? 0 : 1 + sign)
               .then(Unit::kMultiply)
               .then(Unit::kMultiplyWide);
  }
  // The adds and multiplies of all three steps are listed together.
  u8 adds = 2 + quotient + sign;
  u8 logic = 2 + sign + sign * quotient;
  if (!has_reciprocal) adds += by_number ? 2 : 3;
  if (!has_estimate) {
    cost = cost.then(Unit::kMultiplyWide).then(Unit::kMultiply);
    adds += by_number ? 0 : 1;
    logic += (by_number ? 0 : 1) + sign;
  }
  const u8 off_chain = has_reciprocal ? quotient : 1 + quotient;
  return cost.then(Unit::kCondition, 2)
      .beside(Unit::kAdd, off_chain)
      .beside(Unit::kInteger, logic - 2)
      .then(Unit::kAdd, adds - off_chain);
}

bool calls_slow_path(const Instruction& instruction) {
  return instruction.issues(Unit::kBranch) && !instruction.is_jump();
}

// Whether the block is a loop before which the reciprocal can be made.
bool can_hoist(const Function& function, BlockId id, const Value& divisor) {
  const Block& block = function.blocks[id];
  return block.targets == std::vector{id} && id != 0 &&
         std::ranges::none_of(block.code, [&divisor](const Instruction& instruction) {
           return calls_slow_path(instruction) ||
                  std::ranges::count(instruction.results, divisor.reg) != 0;
         });
}

void run(Function& function, const Target& target) {
  const Definitions definitions(function);
  const Dominators dominators(function);
  const Loops loops(function);
  std::map<std::tuple<bool, Value, std::optional<Value>>, BlockId> done;
  std::vector<std::pair<BlockId, Cost>> hoisted;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (Instruction& instruction : function.blocks[id].code) {
      if (calls_slow_path(instruction)) done.clear();  // nothing is held across it
      if (!instruction.is<"div.u32", "div.s32", "rem.u32", "rem.s32">()) continue;
      const Value& divisor = instruction.sources[1];
      const bool is_signed = ends_with<"s32">(instruction.name());
      const auto was_done = [&](std::optional<Value> dividend) {
        if (!definitions.is_stable(divisor) || !definitions.is_stable(dividend.value_or(divisor)))
          return false;
        const auto [known, is_new] = done.try_emplace({is_signed, divisor, dividend}, id);
        if (!is_new && dominators.dominates(known->second, id)) return true;
        known->second = id;
        return false;
      };
      bool has_reciprocal = was_done(std::nullopt);
      if (!has_reciprocal && can_hoist(function, id, divisor)) {
        hoisted.emplace_back(loops.entrance(id), reciprocal_cost(is_signed ? 1 : 0));
        has_reciprocal = true;
      }
      instruction.cost = cost_of(instruction, has_reciprocal, was_done(instruction.sources[0]));
    }
  }
  for (const auto& [id, cost] : hoisted) {
    Block& block = function.blocks[id];
    const auto place = block.code.end() - (block.ends_in_jump() ? 1 : 0);
    block.code.insert(place, Instruction(target.forms["nothing"]))->cost = cost;
  }
}

const Pass kPass{"lower.share_reciprocals", "Lets integer divisions by one value share their work",
                 run};

}  // namespace
}  // namespace warpsim::lower
