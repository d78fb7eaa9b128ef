// PTX often leaves a block by `@p bra A; bra B`. The machine needs one branch for that if A comes
// next, and only one in each trip if B is the top of a loop. `order_blocks` cannot turn such a
// branch around while it carries the count of the second PTX instruction, so this moves the count.
#include <utility>

#include "lower/pass.h"

namespace warpsim::lower {
namespace {

void run(Function& function, const Target& target) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Block& block = function.blocks[id];
    if (!block.ends_in_jump() || block.code.back().form->flow != Flow::kBranch ||
        block.next == kNone || block.next == id + 1 || block.code.back().ptx_count_if_active == 0) {
      continue;
    }
    if (block.targets[0] != id + 1 && (block.next > id || block.targets[0] <= id)) continue;
    Instruction& branch = block.code.back();
    Instruction count(target.forms["nothing"], branch.origin);
    count.guard = branch.guard;
    count.guard_inverted = std::exchange(branch.guard_inverted, !branch.guard_inverted);
    count.ptx_count_if_active = std::exchange(branch.ptx_count_if_active, 0);
    std::swap(block.targets[0], block.next);
    block.code.insert(block.code.end() - 1, std::move(count));
  }
}

const Pass kPass{"lower.straighten_branches", "Makes one branch of a branch and a jump", run};

}  // namespace
}  // namespace warpsim::lower
