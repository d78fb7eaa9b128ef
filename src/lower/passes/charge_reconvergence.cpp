// From sm_70 on, lanes that part meet again only where the code says so: one instruction names the
// place (BSSY), and one waits there (BSYNC). Branches that join at one place share the pair.
#include "lower/control_flow.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

void run(Function& function, const Target& target) {
  const Divergence divergence(function);
  std::vector<bool> is_named(function.blocks.size());
  std::vector<u32> counts(function.blocks.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const BlockId join = divergence.join_of(id);
    if (join == kNone || is_named[join] || function.blocks[join].is_only_exit() ||
        function.blocks[id].code.back().cost.is_free()) {
      continue;
    }
    is_named[join] = true;
    const BlockId start = divergence.loops().before(id, join);
    ++counts[start];
    const bool runs_as_often =
        divergence.loops().innermost(join) == divergence.loops().innermost(start);
    ++counts[runs_as_often ? join : start];
  }
  for (BlockId id = 0; id < function.blocks.size(); ++id)
    charge(function.blocks[id], target.forms, Unit::kBranch, counts[id]);
}

const Pass kPass{"charge_reconvergence", run};

}  // namespace
}  // namespace warpsim::lower
