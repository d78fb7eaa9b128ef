#include "report/line_energy.h"

#include <numeric>

namespace warpsim::report {
namespace {

using exec::Unit;

// How much a micro-op has used a part, in any unit.
u64 use_of(std::string_view part, const exec::MicroOp& op, const exec::Cost& cost,
           const exec::OpCounts& counts) {
  const auto lanes_in = [&](std::initializer_list<Unit> units) {
    u64 lanes = 0;
    for (const Unit unit : units) lanes += counts.lanes * cost.count_of(unit);
    return lanes;
  };
  if (part == "issue") return counts.issued;
  if (part == "registers") return counts.lanes * op.source_count;
  if (part == "fp32") return lanes_in({Unit::kFp32});
  if (part == "fp64") return lanes_in({Unit::kFp64});
  if (part == "fp16") return lanes_in({Unit::kFp16});
  if (part == "special") return lanes_in({Unit::kSpecial});
  if (part == "integer") {
    return lanes_in(
        {Unit::kAdd, Unit::kInteger, Unit::kCondition, Unit::kMultiply, Unit::kMultiplyWide});
  }
  if (part == "tensor") return counts.executions * (cost.count_of(Unit::kTensor) + cost.work());
  // The profile does not know how much a bulk copy moves, so it counts as a few lines.
  constexpr u64 kSectorsOfBulkCopy = 128;
  const u64 sectors =
      counts.sectors + counts.executions * cost.count_of(Unit::kBulk) * kSectorsOfBulkCopy;
  if (part == "l1_and_shared")
    return 4 * (counts.passes + counts.executions * cost.count_of(Unit::kShuffle)) + sectors;
  return part == "interconnect" || part == "l2" || part == "dram" ? sectors : 0;
}

}  // namespace

std::vector<double> energy_by_op(const exec::Grid& grid, std::span<const exec::OpCounts> counts) {
  const exec::Kernel& kernel = grid.kernel();
  std::vector<double> picojoules(kernel.ops.size());
  std::vector<double> uses(kernel.ops.size());
  for (const EnergyBreakdown::Part& part : grid.energy.parts) {
    if (!part.is_dynamic || part.joules == 0) continue;
    for (const exec::MicroOp& op : kernel.ops) {
      const exec::OpCounts& own = counts[op.index];
      uses[op.index] = static_cast<double>(
          own.issued == 0 ? 0 : use_of(part.name, op, kernel.infos[op.index].cost, own));
    }
    const double all = std::reduce(uses.begin(), uses.end());
    for (std::size_t op = 0; all != 0 && op < uses.size(); ++op)
      picojoules[op] += 1e12 * part.joules * uses[op] / all;
  }
  return picojoules;
}

}  // namespace warpsim::report
