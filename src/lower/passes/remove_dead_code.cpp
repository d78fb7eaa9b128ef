// Drops instructions and second results that nothing reads. An atomic whose result is unused
// becomes a reduction.
#include <algorithm>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

bool has_second_result(const Instruction& instruction) {
  return instruction.results.size() == 2 && instruction.form->slots.size() > 1 &&
         instruction.form->slots[1].role == isa::Slot::Role::kSecondResult;
}

void run(Function& function, const Target& target) {
  std::vector<u32> reads(function.registers.size());
  for (const Block& block : function.blocks) {
    for (const Instruction& instruction : block.code)
      instruction.for_each_read([&](Register reg) { ++reads[reg]; });
  }
  const auto is_unread = [&reads](Register reg) { return reads[reg] == 0; };
  // Backwards, so that a whole chain dies in one sweep.
  std::for_each(function.blocks.rbegin(), function.blocks.rend(), [&](Block& block) {
    std::vector<Instruction> kept;
    std::for_each(block.code.rbegin(), block.code.rend(), [&](Instruction& instruction) {
      if (has_second_result(instruction) && is_unread(instruction.results[1]))
        instruction.results.pop_back();
      const bool is_only_cost = instruction.results.empty() && instruction.is<"nothing">();
      if (std::ranges::all_of(instruction.results, is_unread) && !is_only_cost) {
        if (instruction.form->effect <= Effect::kReads && instruction.ptx_count_if_active == 0) {
          instruction.for_each_read([&](Register reg) { --reads[reg]; });
          return;
        }
        if (instruction.is<"atom.">()) {
          instruction.become(target.forms["red" + instruction.name().substr(4)],
                             instruction.sources);
          instruction.results.clear();
        }
      }
      kept.push_back(std::move(instruction));
    });
    block.code.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
  });
}

const Pass kPass{"lower.remove_dead_code", "Drops instructions whose results are unused", run,
                 Pass::Accesses::kKept};

}  // namespace
}  // namespace warpsim::lower
