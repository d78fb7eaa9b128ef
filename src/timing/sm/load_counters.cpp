#include "timing/sm/load_counters.h"

#include <algorithm>
#include <map>

namespace warpsim::timing {
namespace {

const config::Option<u32> kCounters{
    "sm.load_counters", "4", {1, 1024}, "Of a warp's dependence counters, those for global loads"};

bool is_global_load(const exec::MicroOp& op, const exec::Cost& cost) {
  if (op.result_count == 0 || op.space == exec::Space::kShared || cost.is_free()) return false;
  const exec::UnitClass kind = exec::class_of(cost.parts().back().unit);
  return kind == exec::UnitClass::kLoad || kind == exec::UnitClass::kAtomic;
}

}  // namespace

std::vector<u32> first_uses(const exec::Kernel& kernel) {
  std::vector<u32> uses(kernel.ops.size(), kUnused);
  std::map<std::pair<u8, u32>, u32> next_use;
  for (u32 index = kernel.ops.size(); index-- > 0;) {
    const exec::MicroOp& op = kernel.ops[index];
    if (op.flow >= exec::Flow::kBranch) next_use.clear();
    for (u32 i = 0; i < op.result_count; ++i) {
      const auto found = next_use.find({op.result(i).bank, op.result(i).offset});
      if (found != next_use.end() && !op.result(i).is_unused)
        uses[index] = std::min(uses[index], found->second);
    }
    for (const exec::Operand operand : std::span(op.operands, op.result_count + op.source_count)) {
      if (operand.bank != exec::Operand::kConstants && !operand.is_unused)
        next_use[{operand.bank, operand.offset}] = index;
    }
  }
  return uses;
}

// As ptxas does it: a load takes a free counter, or else the one that is awaited last before its
// use.
std::vector<std::vector<exec::Operand>> waits_on_counters(const exec::Kernel& kernel,
                                                          std::span<const u32> uses,
                                                          const config::Config& config) {
  const u32 counters = config[kCounters];
  std::vector<std::vector<exec::Operand>> waits(kernel.ops.size());
  // The counters in use, by the micro-op that awaits each, with the loads that it counts.
  std::map<u32, std::vector<exec::Operand>> in_use;
  for (const exec::MicroOp& op : kernel.ops) {
    if (const auto awaited = in_use.extract(op.index)) waits[op.index] = awaited.mapped();
    const u32 use = uses[op.index];
    if (use == kUnused || !is_global_load(op, kernel.infos[op.index].cost)) continue;
    const std::span results(op.operands, op.result_count);
    in_use[use].push_back(*std::ranges::find(results, false, &exec::Operand::is_unused));
    if (in_use.size() <= counters) continue;
    auto later = in_use.find(use);
    if (later == in_use.begin()) ++later;
    std::ranges::copy(later->second, std::back_inserter(std::prev(later)->second));
    in_use.erase(later);
  }
  return waits;
}

}  // namespace warpsim::timing
