// Adds the instructions that bring constants to where they are needed, as costs alone. An
// instruction has room for one constant, and a store for none. From sm_90 on, parameters, launch
// sizes and long numbers are not operands at all. What a loop needs is fetched before it.
#include <algorithm>
#include <utility>

#include "lower/control_flow.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

class Charger {
 public:
  Charger(Function& function, const Target& target)
      : function_(function),
        target_(target),
        is_hopper_(target.architecture >= 90),
        dominators_(function),
        loops_(function),
        fetches_(function.blocks.size()),
        moves_(fetches_) {}

  void run() {
    // The stack pointer, and from sm_80 on a descriptor for global memory.
    if (function_.is_kernel) fetches_[0] = target_.architecture >= 80 ? 2 : 1;
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      bool has_copied = false;
      for (Instruction& instruction : function_.blocks[id].code) {
        if (instruction.cost.is_free()) continue;
        place_operands(instruction, loops_.before(id));
        place_shared_window(instruction, loops_.before(id));
        // ptxas pads the first of a run of asynchronous copies with three idle loads.
        const bool copies =
            instruction.issues(Unit::kCopy) || instruction.issues(Unit::kCopyPastL1);
        if (copies && !std::exchange(has_copied, true)) instruction.precede(Unit::kUniform, 3);
      }
    }
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      charge(function_.blocks[id], target_.forms, Unit::kAdd, moves_[id]);
      charge(function_.blocks[id], target_.forms, Unit::kUniform, fetches_[id]);
    }
  }

 private:
  // ptxas keeps a word for the blocks that follow, but fetches a pointer anew in each.
  bool is_missing(const exec::Constant& constant, BlockId block) {
    const auto [known, is_new] = held_.emplace(constant, block);
    if (!is_new && (constant.width == Width::kWide ? known->second == block
                                                   : dominators_.dominates(known->second, block))) {
      return false;
    }
    known->second = block;
    return true;
  }

  void place_operands(Instruction& instruction, BlockId block) {
    const bool is_access = instruction.form->space != Space::kNone;
    const bool is_arithmetic = instruction.form->effect == Effect::kNone &&
                               !instruction.is<"lop3.", "bfe.", "bfi.", "prmt.">();
    u32 room = is_access ? 0 : 1;
    for (u32 i = 0; i < instruction.sources.size(); ++i) {
      const Value& value = instruction.sources[i];
      if (value.is_register() || value.constant.width == Width::kPredicate) continue;
      const bool is_wide = value.constant.width == Width::kWide;
      if (is_hopper_ && !value.is_literal()) {
        if (!instruction.is_copy() && is_missing(value.constant, block)) ++fetches_[block];
      } else if (is_hopper_ && instruction.issues(Unit::kFp64) && is_wide &&
                 static_cast<u32>(value.constant.value) != 0) {
        instruction.precede(Unit::kUniform, 2);
      } else if (value.is_literal() && (value.number() == 0 || (is_access && i == 0 && !is_wide))) {
        continue;
      } else if (room != 0) {
        --room;
      } else if ((is_arithmetic || is_access) && instruction.sources.size() <= kMostOperands &&
                 is_missing(value.constant, block)) {
        moves_[block] += is_wide ? 2 : 1;
      }
    }
  }

  // On sm_90, an address in shared memory holds the block's rank in its cluster.
  void place_shared_window(const Instruction& instruction, BlockId block) {
    if (!is_hopper_ || instruction.form->space != Space::kShared) return;
    if (window_ != kNone && dominators_.dominates(window_, block)) return;
    window_ = block;
    fetches_[block] += 3;
  }

  static constexpr u32 kMostOperands = 5;  // longer lists are mostly modifiers

  Function& function_;
  const Target& target_;
  bool is_hopper_;
  Dominators dominators_;
  Loops loops_;
  std::vector<u32> fetches_;
  std::vector<u32> moves_;
  std::map<exec::Constant, BlockId> held_;
  BlockId window_ = kNone;
};

void run(Function& function, const Target& target) { Charger(function, target).run(); }

const Pass kPass{"charge_constants", run};

}  // namespace
}  // namespace warpsim::lower
