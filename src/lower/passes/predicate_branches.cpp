// A branch to the kernel's end becomes a guarded exit, and a branch around a few instructions
// becomes a guard on them. Before that, two branches on short tests become one.
#include <algorithm>

#include "lower/control_flow.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// The machine instructions that ptxas guards at most. A branch that cannot split the warp is
// cheaper to keep, and a load is worth more, since other work can then overlap it. The limits are
// from `guard_*` of bench/lowering.
u32 longest_guarded(const Block& block, bool is_uniform, bool has_other_side) {
  if (std::ranges::any_of(block.code, &Instruction::reads_global_memory)) return 20;
  return (is_uniform ? 6 : 8) - (has_other_side ? 1 : 0);
}

bool can_be_guarded(const Block& block, const Value& condition, u32 longest) {
  u32 issued = 0;
  for (const Instruction& instruction : block.code) {
    const Flow flow = instruction.form->flow;
    if (instruction.is_guarded() || flow == Flow::kCollective || flow >= Flow::kBarrier ||
        instruction.issues(Unit::kBranch) ||
        std::ranges::count(instruction.results, condition.reg) != 0) {
      return false;
    }
    issued += instruction.is_copy() ? 1 : instruction.cost.instructions();
  }
  return !block.code.empty() && issued <= longest && block.ptx_count <= 0xFFFF;
}

// Moves one side of `branch` into `block`, under a guard.
void absorb(Block& block, Block& side, const Instruction& branch, bool when_taken,
            const Definitions& definitions) {
  side.code[0].ptx_count_if_active = side.ptx_count + (when_taken ? branch.ptx_count_if_active : 0);
  for (Instruction& instruction : side.code) {
    instruction.guard = branch.guard;
    instruction.guard_inverted = when_taken ? branch.guard_inverted : !branch.guard_inverted;
    instruction.results_are_new = std::ranges::all_of(
        instruction.results, [&](Register reg) { return definitions.is_stable({reg}); });
    block.code.push_back(std::move(instruction));
  }
  side = {};
}

bool ends_in_plain_branch(const Block& block) {
  return block.ends_in_jump() && block.code.back().form->flow == Flow::kBranch &&
         block.code.back().guard.is_register() && block.code.back().ptx_count_if_active == 0;
}

// `a || b` and `a && b` are two branches in PTX. Where the second test is short, ptxas makes it
// under a guard and branches once (`guard_second_test`). Returns whether this was such a pair.
bool join_tests(Function& function, BlockId id, Forms& forms, const Definitions& definitions,
                std::vector<std::vector<BlockId>>& predecessors) {
  constexpr u32 kLongestTest = 5;
  Block& first = function.blocks[id];
  if (!ends_in_plain_branch(first) || first.next <= id || predecessors[first.next].size() != 1)
    return false;
  const BlockId second_id = first.next;
  Block& second = function.blocks[second_id];
  const BlockId common = first.targets[0];
  if (!ends_in_plain_branch(second) || common <= second_id || second.next <= second_id ||
      second.targets[0] <= second_id || (second.targets[0] == common) == (second.next == common)) {
    return false;
  }
  const Instruction early = first.code.back();
  Instruction late = second.code.back();
  Block test = second;
  test.code.pop_back();
  if (!can_be_guarded(test, early.guard, kLongestTest) ||
      !std::ranges::all_of(test.code, [](auto& i) { return i.form->effect == Effect::kNone; })) {
    return false;
  }
  // The lanes that branch early get the outcome that leads to the same place.
  const bool leads_there = (second.targets[0] == common) != late.guard_inverted;
  const auto compute = [&](const char* name, std::vector<Value> sources) {
    Instruction& logic = first.code.emplace_back(forms[name], late.origin);
    logic.results = {function.add_register(Width::kPredicate)};
    logic.sources = std::move(sources);
    logic.cost = {};
    return Value{logic.results[0]};
  };
  first.code.pop_back();
  absorb(first, test, early, false, definitions);
  const Value decided =
      early.guard_inverted == leads_there ? compute("not.pred", {early.guard}) : early.guard;
  late.guard = compute(leads_there ? "or.pred" : "and.pred", {decided, late.guard});
  first.code.push_back(late);
  first.targets = second.targets;
  first.next = second.next;
  std::erase(predecessors[common], id);
  for (const BlockId successor : first.successors())
    std::ranges::replace(predecessors[successor], second_id, id);
  second = {};
  return true;
}

void join_all_tests(Function& function, const Target& target) {
  const Definitions definitions(function);
  std::vector<std::vector<BlockId>> predecessors = function.predecessors();
  for (BlockId id = 0; id < function.blocks.size(); ++id)
    while (join_tests(function, id, target.forms, definitions, predecessors)) continue;
}

void run(Function& function, const Target& target) {
  const Definitions definitions(function);
  const Divergence divergence(function);
  const std::vector<std::vector<BlockId>> predecessors = function.predecessors();
  for (Block& block : function.blocks) {
    if (!block.ends_in_jump() || block.code.back().form->flow != Flow::kBranch) continue;
    const Instruction branch = block.code.back();
    Block& taken = function.blocks[block.targets[0]];
    Block& skipped = function.blocks[block.next];
    const auto is_side = [&](BlockId id) {
      const Block& side = function.blocks[id];
      const u32 longest =
          longest_guarded(side, divergence.is_uniform(branch.guard), skipped.next == taken.next);
      return predecessors[id].size() == 1 && can_be_guarded(side, branch.guard, longest);
    };
    const bool is_plain = branch.ptx_count_if_active == 0;
    const bool is_triangle = is_plain && is_side(block.next) && skipped.next == block.targets[0];
    const bool is_diamond =
        is_side(block.next) && is_side(block.targets[0]) && skipped.next == taken.next;
    if (is_plain && taken.is_only_exit()) {
      block.code.back().become(target.forms["exit"], {});
      block.code.back().ptx_count_if_active = taken.ptx_count;
    } else if (is_triangle || is_diamond) {
      block.code.pop_back();
      block.next = skipped.next;
      absorb(block, skipped, branch, false, definitions);
      if (is_diamond) absorb(block, taken, branch, true, definitions);
    } else {
      continue;
    }
    block.targets.clear();
  }
}

const Pass kJoinPass{"lower.join_tests", "Makes one branch of two on short tests", join_all_tests};
const Pass kPass{"lower.predicate_branches", "Turns short branches into guards", run};

}  // namespace
}  // namespace warpsim::lower
