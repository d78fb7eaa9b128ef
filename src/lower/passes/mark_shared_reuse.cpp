// Marks where a warp stores to shared memory well after it has read some since a barrier, as two
// block reductions in one buffer do. The engine holds the warp there (see exec/warp/hold.h).
#include <algorithm>
#include <utility>

#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// How far a warp has come: in instructions since its first read after a barrier, or one of these.
using Progress = int;
constexpr Progress kNothingToGuard = -1;
constexpr Progress kNoReadYet = 0;
// A store that is closer to the read than one reduction across a warp races on hardware too.
constexpr Progress kWellAfter = 10;

bool needs_hold(const Form& form, Progress progress) {
  return progress == kWellAfter && form.space == Space::kShared && form.effect == Effect::kWrites;
}

Progress after(const Form& form, Progress progress) {
  if (form.flow == Flow::kBarrier) return kNoReadYet;
  if (needs_hold(form, progress)) return kNothingToGuard;
  const bool reads = form.space == Space::kShared && form.effect == Effect::kReads;
  const bool counts = progress > kNoReadYet || (progress == kNoReadYet && reads);
  return counts ? std::min(progress + 1, kWellAfter) : progress;
}

// The furthest on any path, also around loops.
std::vector<Progress> progress_at_starts(const Function& function) {
  std::vector<Progress> at_start(function.blocks.size(), kNothingToGuard);
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
      Progress progress = at_start[id];
      for (const Instruction& instruction : function.blocks[id].code)
        progress = after(*instruction.form, progress);
      for (const BlockId next : function.blocks[id].successors()) {
        has_changed |= next <= id && progress > at_start[next];
        at_start[next] = std::max(at_start[next], progress);
      }
    }
  }
  return at_start;
}

void run(Function& function, const Target& target) {
  if (!target.has_shared_memory) return;
  const std::vector<Progress> at_start = progress_at_starts(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Progress progress = at_start[id];
    std::vector<Instruction> code;
    for (Instruction& instruction : function.blocks[id].code) {
      if (needs_hold(*instruction.form, progress)) code.emplace_back(target.forms["await_readers"]);
      progress = after(*instruction.form, progress);
      code.push_back(std::move(instruction));
    }
    function.blocks[id].code = std::move(code);
  }
}

const Pass kPass{"mark_shared_reuse", run};

}  // namespace
}  // namespace warpsim::lower
