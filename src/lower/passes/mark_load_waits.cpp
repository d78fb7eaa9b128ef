// Marks where a warp that has used shared memory since its last barrier first needs the result of a
// global load. The engine has no scoreboard to tell it, and holds the warp there (see
// exec/warp/hold.h).
#include <set>

#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// What may be so at a place, on any path that leads there.
struct State {
  std::set<Register> loading;
  bool has_used_shared = false;

  void merge(const State& other) {
    loading.insert(other.loading.begin(), other.loading.end());
    has_used_shared |= other.has_used_shared;
  }
};

// One sweep is enough: a loop's first turn is the one in which the warps are surely in step.
void run(Function& function, const Target& target) {
  if (!target.has_shared_memory) return;
  std::vector<State> at_start(function.blocks.size());
  at_start[0].has_used_shared = !function.is_kernel;

  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Block& block = function.blocks[id];
    State state = std::move(at_start[id]);
    std::vector<Instruction> code;
    for (Instruction& instruction : block.code) {
      Register awaited = kNone;
      instruction.for_each_read([&](Register reg) {
        if (state.loading.contains(reg)) awaited = reg;
      });
      if (awaited != kNone) {
        if (state.has_used_shared)
          code.emplace_back(target.forms["await_load"]).sources = {{awaited}};
        state.loading.clear();
      }
      const Form& form = *instruction.form;
      if (instruction.reads_global_memory() && form.space != Space::kLocal)
        state.loading.insert(instruction.results.begin(), instruction.results.end());
      state.has_used_shared |= form.space == Space::kShared || form.space == Space::kGeneric ||
                               form.flow == Flow::kCall || form.flow == Flow::kIndirectCall;
      state.has_used_shared &= form.flow != Flow::kBarrier;
      code.push_back(std::move(instruction));
    }
    block.code = std::move(code);
    for (const BlockId next : block.successors()) {
      if (next > id) at_start[next].merge(state);
    }
  }
}

const Pass kPass{"mark_load_waits", run};

}  // namespace
}  // namespace warpsim::lower
