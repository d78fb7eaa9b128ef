// Packs the virtual registers into as few as will do, by a linear scan: the host's caches set the
// simulator's speed. Registers that can be read before they are written start as zero.
#include <algorithm>
#include <numeric>
#include <queue>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// An instruction reads at an even time and writes at the next, so a result can take a source's
// place.
struct Interval {
  u32 start = kNone;
  u32 end = 0;

  void cover(u32 time) {
    start = std::min(start, time);
    end = std::max(end, time);
  }
};

void zero_unwritten(Function& function, Forms& forms, const std::vector<Register>& unwritten) {
  std::vector<Instruction> moves;
  for (const Register reg : unwritten) {
    Instruction& move = moves.emplace_back(forms.move(function.registers[reg]));
    move.results = {reg};
    move.sources = {Value::literal(0, function.registers[reg])};
  }
  function.blocks[0].code.insert(function.blocks[0].code.begin(), moves.begin(), moves.end());
}

std::vector<Interval> find_intervals(const Function& function, const Liveness& liveness) {
  std::vector<Interval> intervals(function.registers.size());
  u32 time = 0;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const Register reg : liveness.at_start[id]) intervals[reg].cover(time);
    for (const Instruction& instruction : function.blocks[id].code) {
      instruction.for_each_read([&](Register reg) { intervals[reg].cover(time); });
      for (const Register reg : instruction.results) intervals[reg].cover(time + 1);
      time += 2;
    }
    for (const Register reg : liveness.at_end[id]) intervals[reg].cover(time);
  }
  for (const auto& [symbol, reg] : function.named) intervals[reg] = {0, time};
  return intervals;
}

void run(Function& function, const Target& target) {
  const Liveness liveness(function);
  zero_unwritten(function, target.forms, liveness.at_start[0]);
  const std::vector<Interval> intervals = find_intervals(function, liveness);
  std::vector<Register> by_start(intervals.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  std::ranges::stable_sort(by_start, {}, [&](Register reg) { return intervals[reg].start; });

  using Ending = std::pair<u32, Register>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> held;
  std::array<std::vector<u32>, exec::kWidthCount> spare;
  const auto bank = [&function](Register reg) {
    return static_cast<std::size_t>(function.registers[reg]);
  };
  function.slots.assign(intervals.size(), 0);
  for (const Register reg : by_start) {
    if (intervals[reg].start == kNone) break;
    for (; !held.empty() && held.top().first < intervals[reg].start; held.pop()) {
      spare[bank(held.top().second)].push_back(function.slots[held.top().second]);
    }
    std::vector<u32>& free = spare[bank(reg)];
    if (free.empty()) free.push_back(function.layout.registers[bank(reg)]++);
    // The one freed last: for a copy of a dying register, that is the register itself.
    function.slots[reg] = free.back();
    free.pop_back();
    held.emplace(intervals[reg].end, reg);
  }

  for (Block& block : function.blocks) {
    std::erase_if(block.code, [&function](const Instruction& instruction) {
      return instruction.is_copy() && instruction.ptx_count_if_active == 0 &&
             instruction.sources[0].is_register() &&
             function.slots[instruction.sources[0].reg] == function.slots[instruction.results[0]];
    });
  }
}

const Pass kPass{"allocate_registers", run};

}  // namespace
}  // namespace warpsim::lower
