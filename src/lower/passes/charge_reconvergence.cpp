// Lanes that part meet again only where the code says so: one instruction names the place (BSSY),
// and one waits there (BSYNC). Branches that join at one place share the pair.
#include <algorithm>

#include "lower/control_flow.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// A loop that may wait for another lane gives way in each trip (YIELD), at the cost of a fork.
bool polls(const Instruction& instruction) {
  return instruction.form->flow == Flow::kPoll && instruction.is<"atom.", "ld.">();
}

void run(Function& function, const Target& target) {
  const Divergence divergence(function);
  const Loops& loops = divergence.loops();
  std::vector<BlockId> fork_for(function.blocks.size(), kNone);
  std::vector<u32> forks(function.blocks.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const BlockId join = divergence.join_of(id);
    if (join == kNone || fork_for[join] != kNone || function.blocks[join].is_only_exit() ||
        function.blocks[id].code.back().cost.is_free()) {
      continue;
    }
    fork_for[join] = loops.before(id, join);
    ++forks[fork_for[join]];
  }
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (loops.innermost(id) != kNone && std::ranges::any_of(function.blocks[id].code, polls))
      ++forks[id];
  }
  for (BlockId id = 0; id < function.blocks.size(); ++id)
    charge(function.blocks[id], target.forms, Unit::kFork, forks[id]);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (fork_for[id] == kNone) continue;
    // A join that heads a loop lies before it, and so runs as often as its fork.
    const bool heads_loop = loops.innermost(id) != loops.innermost(fork_for[id]);
    std::vector<Instruction>& code = function.blocks[heads_loop ? fork_for[id] : id].code;
    code.insert(code.begin(), Instruction(target.forms["nothing"]))->cost = Unit::kJoin;
  }
}

const Pass kPass{"charge_reconvergence", run};

}  // namespace
}  // namespace warpsim::lower
