// Adds the instructions that bring constants to where they are needed, as costs alone. An
// instruction has room for one constant, and a store for none. From sm_90 on, parameters, launch
// sizes and long numbers are not operands at all. ptxas fetches a constant anew in each block,
// unless an innermost loop has a register to spare for it (`constants_*` of bench/lowering).
#include <algorithm>
#include <set>
#include <utility>

#include "lower/control_flow.h"
#include "lower/live_set.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// For the header of each innermost loop, the registers that it leaves free. Negative for the rest.
// A loop with branches gets none beyond those of full occupancy.
std::vector<s32> spare_registers(const Function& function, const Loops& loops, s32 registers) {
  constexpr s32 kUsual = 32;
  constexpr s32 kReserved = 4;
  std::vector<s32> spare(function.blocks.size(), std::max(registers, kUsual));
  const Liveness liveness(function);
  LiveSet live(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const BlockId header = loops.innermost(id);
    if (header == kNone) continue;
    if (header == id && loops.around(header) != kNone) spare[loops.around(header)] = -1;
    for (const Register reg : liveness.at_end[id]) live.set(reg, true);
    const std::vector<Instruction>& code = function.blocks[id].code;
    const s32 budget = (id == header ? std::max(registers, kUsual) : kUsual) - kReserved;
    std::for_each(code.rbegin(), code.rend(), [&](const Instruction& instruction) {
      live.step_back(instruction);
      spare[header] = std::min(spare[header], budget - live.pressure());
    });
    for (const Register reg : liveness.at_start[id]) live.set(reg, false);
  }
  return spare;
}

class Charger {
 public:
  Charger(Function& function, const Target& target)
      : function_(function),
        target_(target),
        is_hopper_(target.architecture >= 90),
        dominators_(function),
        loops_(function),
        spare_(spare_registers(function, loops_, static_cast<s32>(target.register_budget))),
        fetches_(function.blocks.size()),
        moves_(fetches_) {}

  void run() {
    // The stack pointer, and from sm_80 on a descriptor for global memory.
    if (function_.is_kernel) fetches_[0] = target_.architecture >= 80 ? 2 : 1;
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      bool has_copied = false;
      has_waited_ = id == 0;
      for (Instruction& instruction : function_.blocks[id].code) {
        if (instruction.cost.is_free()) continue;
        place_operands(instruction, id);
        has_waited_ |= instruction.issues(Unit::kLoad);
        place_shared_window(instruction, loops_.before(id));
        // ptxas pads the first of a run of asynchronous copies with three idle loads
        // (`constants_for_copies`).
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
  // The block that must fetch it for a use in `block`, or kNone if one has done so.
  BlockId fetcher_of(const exec::Constant& constant, BlockId block, bool is_guarded,
                     bool is_uniform = false) {
    const BlockId header = loops_.innermost(block);
    if (header != kNone && hoisted_.contains({header, constant})) return kNone;
    if (!fetched_.emplace(block, constant).second) return kNone;
    if (header == kNone || is_guarded) return block;
    // A loop of one block can keep it in a uniform register, of which there are enough.
    if (!is_uniform || function_.blocks[header].targets != std::vector{header}) {
      const s32 words = constant.width == Width::kWide ? 2 : 1;
      if (spare_[header] < words) return block;
      spare_[header] -= words;
    }
    hoisted_.emplace(header, constant);
    return loops_.entrance(header);
  }

  // An array's address needs its pointer in a register, from the constant cache. At the start of a
  // block nothing hides that wait.
  void fetch(Instruction& user, const exec::Constant& constant, BlockId block) {
    const bool is_pointer = constant.width == Width::kWide && user.issues(Unit::kMultiplyWide);
    const BlockId fetcher = fetcher_of(constant, block, user.is_guarded(), !is_pointer);
    if (fetcher == kNone) return;
    // One fetch brings two words that lie side by side.
    const bool is_parameter = constant.source == exec::Constant::Source::kParameter;
    if (is_parameter && !pairs_.emplace(fetcher, constant.value / 8).second) return;
    if (fetcher == block && is_pointer && !std::exchange(has_waited_, true)) {
      user.cost = Cost(Unit::kConstant).then(user.cost);
    } else {
      ++fetches_[fetcher];
    }
  }

  void place_operands(Instruction& instruction, BlockId block) {
    const bool is_access = instruction.form->space != Space::kNone;
    const bool is_arithmetic = instruction.form->effect == Effect::kNone &&
                               !instruction.is<"lop3.", "bfe.", "bfi.", "prmt.">();
    u32 room = is_access ? 0 : 1;
    // A cache policy is part of the descriptor that every access has.
    const u32 count = instruction.sources.size() - (instruction.form->hints.has_policy ? 1 : 0);
    for (u32 i = 0; i < count; ++i) {
      const Value& value = instruction.sources[i];
      if (value.is_register() || value.constant.width == Width::kPredicate) continue;
      const bool is_wide = value.constant.width == Width::kWide;
      if (is_hopper_ && !value.is_literal()) {
        if (!instruction.is_copy()) fetch(instruction, value.constant, block);
      } else if (is_hopper_ && instruction.issues(Unit::kFp64) && is_wide &&
                 static_cast<u32>(value.constant.value) != 0) {
        instruction.precede(Unit::kUniform, 2);
      } else if (value.is_literal() && (value.number() == 0 || (is_access && i == 0 && !is_wide))) {
        continue;
      } else if (room != 0) {
        --room;
      } else if ((is_arithmetic || is_access) && count <= kMostOperands) {
        const BlockId fetcher = fetcher_of(value.constant, block, instruction.is_guarded());
        if (fetcher != kNone) moves_[fetcher] += is_wide ? 2 : 1;
      }
    }
  }

  // On sm_90, an address in shared memory holds the block's rank in its cluster.
  void place_shared_window(const Instruction& instruction, BlockId block) {
    if (!is_hopper_ || instruction.form->space != Space::kShared) return;
    if (window_ != kNone && dominators_.dominates(window_, block)) return;
    window_ = block;
    fetches_[block] += 2;
    charge(function_.blocks[block], target_.forms, Unit::kSpecialRegister, 1);
  }

  static constexpr u32 kMostOperands = 5;  // longer lists are mostly modifiers

  Function& function_;
  const Target& target_;
  bool is_hopper_;
  Dominators dominators_;
  Loops loops_;
  std::vector<s32> spare_;
  std::vector<u32> fetches_;
  std::vector<u32> moves_;
  std::set<std::pair<BlockId, exec::Constant>> fetched_;
  std::set<std::pair<BlockId, exec::Constant>> hoisted_;  // by header
  std::set<std::pair<BlockId, u64>> pairs_;
  bool has_waited_ = false;
  BlockId window_ = kNone;
};

void run(Function& function, const Target& target) { Charger(function, target).run(); }

const Pass kPass{"charge_constants", run};

}  // namespace
}  // namespace warpsim::lower
