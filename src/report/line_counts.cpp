#include "report/line_counts.h"

#include "exec/least_passes.h"
#include "exec/trace.h"
#include "report/line_energy.h"
#include "timing/stall.h"

namespace warpsim::report {
namespace {

using exec::Unit;

constexpr LineCounter kCounters[] = {
    {"issued", "warp instructions", "Machine instructions that were issued for it"},
    {"executions", "warp instructions", "Times that a warp ran it with any lane, but for branches"},
    {"lanes", "thread instructions", "Lanes that took part in those executions"},
    {"load_sectors", "sectors", "Of its global and local loads"},
    {"load_excess_sectors", "sectors", "Of those, beyond what coalesced loads would take"},
    {"store_sectors", "sectors", "Of its global and local stores"},
    {"store_excess_sectors", "sectors", "Of those, beyond what coalesced stores would take"},
    {"atomic_sectors", "sectors", "Of its global atomics and reductions"},
    {"local_sectors", "sectors", "Of its loads and stores that name local memory"},
    {"double_instructions", "warp instructions", "Of those issued, the FP64 pipe's"},
    {"shared_passes", "passes", "Over the banks of shared memory"},
    {"shared_conflicts", "passes", "Of those, beyond one for each word that a lane moves"},
    {"shared_atomic_conflicts", "passes", "Of the conflicts, those of atomics"},
    {"picojoules", "pJ", "Its share of the dynamic energy of each part that it used"},
    {"awaited", "warp cycles",
     "Of `stall.global_memory` on any line, what waited for this line's result; the nearest "
     "load before that writes an operand gets it"}};

bool uses(const exec::MicroOpInfo& info, Unit first, Unit last) {
  return std::ranges::any_of(info.cost.parts(), [&](const exec::Cost::Part& part) {
    return part.unit >= first && part.unit <= last;
  });
}

bool feeds(const exec::MicroOp& producer, const exec::MicroOp& user) {
  for (u32 result = 0; result < producer.result_count; ++result) {
    for (u32 source = 0; source < user.source_count; ++source) {
      if (producer.result(result).bank == user.source(source).bank &&
          producer.result(result).offset == user.source(source).offset)
        return true;
    }
  }
  return false;
}

// The load that a micro-op waits for. Failing that, as when a free copy lies between, the nearest.
u32 awaited_by(const exec::Kernel& kernel, const std::vector<exec::OpCounts>& counts, u32 user) {
  constexpr u32 kFarthest = 512;
  u32 nearest = user;
  for (u32 distance = 1; distance <= user && distance < kFarthest; ++distance) {
    const u32 op = user - distance;
    if (counts[op].sectors == 0 || kernel.ops[op].result_count == 0) continue;
    if (feeds(kernel.ops[op], kernel.ops[user])) return op;
    if (nearest == user) nearest = op;
  }
  return nearest;
}

void count_operations(const exec::MicroOp& op, const exec::Cost& cost, const exec::OpCounts& counts,
                      std::map<std::string_view, u64>& operations) {
  constexpr u64 kOfTensorUnit = 2 * u64{1024};
  for (const exec::Cost::Part& part : cost.parts()) {
    const u64 by_lanes = counts.lanes * part.count * (op.source_count >= 3 ? 2 : 1);
    if (part.unit == Unit::kFp32) operations["fp32"] += by_lanes;
    if (part.unit == Unit::kFp64) operations["fp64"] += by_lanes;
    if (part.unit == Unit::kFp16) operations["fp16"] += 2 * by_lanes;
    if (part.unit == Unit::kTensor)
      operations["tensor"] += counts.executions * part.count * kOfTensorUnit;
    if (part.unit == Unit::kWarpgroup)
      operations["tensor"] += counts.executions * cost.work() * kOfTensorUnit;
  }
}

}  // namespace

std::span<const LineCounter> line_counters() { return kCounters; }

LineCounts LineCounts::of(const exec::Grid& grid) {
  LineCounts all;
  const exec::Kernel& kernel = grid.kernel();
  const std::vector<exec::OpCounts> merged = grid.profile->merged();
  const std::vector<double> picojoules = energy_by_op(grid, merged);
  for (const exec::MicroOp& op : kernel.ops) {
    const exec::OpCounts& counts = merged[op.index];
    const exec::MicroOpInfo& info = kernel.infos[op.index];
    const auto add = [&](std::string_view name, u64 value) {
      if (value != 0) all.by_line[info.ptx_line][name] += value;
    };
    add("issued", counts.issued);
    add("picojoules", std::llround(picojoules[op.index]));
    if (op.flow < exec::Flow::kBranch) {
      add("executions", counts.executions);
      add("lanes", counts.lanes);
    }
    const bool is_atomic = uses(info, Unit::kAtomic, Unit::kAtomic);
    const bool is_store = uses(info, Unit::kStore, Unit::kStore);
    if (is_atomic) {
      add("atomic_sectors", counts.sectors);
    } else {
      add(is_store ? "store_sectors" : "load_sectors", counts.sectors);
      add(is_store ? "store_excess_sectors" : "load_excess_sectors",
          counts.sectors - std::min(counts.sectors, counts.bytes / exec::kSectorBytes));
    }
    if (op.space == exec::Space::kLocal) add("local_sectors", counts.sectors);
    add("double_instructions", counts.executions * info.cost.count_of(Unit::kFp64));
    if (uses(info, Unit::kLoad, Unit::kAtomic)) {
      const u64 least = counts.executions * exec::least_passes(kernel, op.index);
      const u64 conflicts = counts.passes - std::min(counts.passes, least);
      add("shared_passes", counts.passes);
      add("shared_conflicts", conflicts);
      if (is_atomic) add("shared_atomic_conflicts", conflicts);
    }
    for (std::size_t i = 0; i < timing::kStallCount; ++i)
      add(counter_of(static_cast<timing::Stall>(i)).name, counts.stalls[i]);
    if (const s64 cycles = counts.stalls[static_cast<std::size_t>(timing::Stall::kGlobalMemory)])
      all.by_line[kernel.infos[awaited_by(kernel, merged, op.index)].ptx_line]["awaited"] += cycles;
    count_operations(op, info.cost, counts, all.operations);
  }
  return all;
}

}  // namespace warpsim::report
