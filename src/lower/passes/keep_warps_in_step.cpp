// Warps start within cycles of each other, and a global load takes hundreds. So on hardware all of
// a block's warps come to wait for such a load before any goes on, and programs with races rely on
// it: several warps do `x += y` on one word, or each clears shared memory and then fills its part.
// Here a warp would run on alone, so at such places it is made to let the others catch up.
#include <set>

#include "lower/pass.h"

namespace warpsim::lower {
namespace {

using Address = std::pair<Value, s64>;

Address address_of(const Instruction& access) { return {access.sources[0], access.immediate}; }

bool is_plain(const Instruction& instruction, std::string_view opcode, Space space) {
  return instruction.form->space == space && instruction.form->flow == Flow::kNext &&
         instruction.is({opcode});
}

std::set<Address> global_stores(const Function& function) {
  std::set<Address> addresses;
  for (const Block& block : function.blocks) {
    for (const Instruction& instruction : block.code) {
      if (is_plain(instruction, "st", Space::kGlobal)) addresses.insert(address_of(instruction));
    }
  }
  return addresses;
}

// What may be so at a place, on any path that leads there.
struct State {
  std::set<Register> awaited;  // results of global loads
  bool awaits_what_it_changes = false;
  bool has_written_shared = false;  // since the last barrier

  void merge(const State& other) {
    awaited.insert(other.awaited.begin(), other.awaited.end());
    awaits_what_it_changes |= other.awaits_what_it_changes;
    has_written_shared |= other.has_written_shared;
  }
};

// A warp pauses only in a loop's first turn, so backward branches do not matter.
void run(Function& function, const Target& target) {
  const std::set<Address> stored = global_stores(function);
  std::vector<State> at_start(function.blocks.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Block& block = function.blocks[id];
    State state = std::move(at_start[id]);
    std::vector<Instruction> code;
    for (Instruction& instruction : block.code) {
      bool waits = false;
      instruction.for_each_read([&](Register reg) { waits |= state.awaited.contains(reg); });
      if (waits) {
        if (state.awaits_what_it_changes || state.has_written_shared)
          code.emplace_back(target.forms["catch_up"]);
        state.awaited.clear();
        state.awaits_what_it_changes = false;
      }
      if (is_plain(instruction, "ld", Space::kGlobal)) {
        state.awaited.insert(instruction.results.begin(), instruction.results.end());
        state.awaits_what_it_changes |= stored.contains(address_of(instruction));
      }
      state.has_written_shared |= is_plain(instruction, "st", Space::kShared);
      state.has_written_shared &= instruction.form->flow != Flow::kBarrier;
      code.push_back(std::move(instruction));
    }
    block.code = std::move(code);
    for (const BlockId next : block.successors()) {
      if (next > id) at_start[next].merge(state);
    }
  }
}

const Pass kPass{"keep_warps_in_step", run};

}  // namespace
}  // namespace warpsim::lower
