#include "observe/sanitizer/race/advice.h"

namespace warpsim::observe::race {
namespace {

// By Scope.
constexpr std::string_view kReaches[] = {"", "block", "cluster", "GPU", "system"};
constexpr std::string_view kFences[] = {"", "__threadfence_block()", "__threadfence()",
                                        "__threadfence()", "__threadfence_system()"};

std::string_view reach_of(Scope scope) { return kReaches[static_cast<u32>(scope)]; }
std::string_view fence_for(Scope scope) { return kFences[static_cast<u32>(scope)]; }

// The first micro-op of the side's kernel, outside shared memory, of which `holds`.
template <class Test>
std::optional<u32> find_op(const Side& side, Test holds) {
  const exec::Kernel& kernel = *side.party->kernel;
  for (const MicroOp& op : kernel.ops) {
    if (op.space != Space::kShared && holds(op, kernel.infos[op.index])) return op.index;
  }
  return std::nullopt;
}

std::string for_asynchronous(const Race& race) {
  const Side& copy = race.earlier;
  const auto& cost = copy.party->kernel->infos[copy.op].cost;
  if (cost.count_of(exec::Unit::kCopy) + cost.count_of(exec::Unit::kCopyPastL1) != 0) {
    return "wait for the copy first (cp.async.wait_group, or the pipeline's or barrier's wait); "
           "other threads then need a barrier too";
  }
  if (race.in_shared_of != nullptr && copy.kind.writes)
    return "wait first for the phase of the mbarrier that the copy completes";
  return fmt::format("commit the copy, and wait for it first with cp.async.bulk.wait_group{}",
                     copy.kind.writes ? "" : ".read");
}

std::string for_narrow_atomic(const Race& race, Scope needed) {
  const Side& narrow = race.later.kind.scope < needed ? race.later : race.earlier;
  return fmt::format(
      "the access at {} is atomic only within its {}; give it the {}'s scope, as in atomicAdd{}",
      narrow.party->kernel->place(narrow.op), reach_of(narrow.kind.scope), reach_of(needed),
      needed == Scope::kSystem ? "_system" : " without _block");
}

std::optional<std::string> for_narrow_fence(const Side& side, Scope needed) {
  const std::optional<u32> op = find_op(side, [=](const MicroOp&, const exec::MicroOpInfo& info) {
    const exec::Consistency each = info.consistency;
    return (each.acquires || each.releases) && each.scope < needed;
  });
  if (!op) return std::nullopt;
  const exec::Kernel& kernel = *side.party->kernel;
  const bool is_fence = kernel.ops[*op].space == Space::kNone;
  return fmt::format("the {} at {} orders only within its {}; give it the {}'s scope{}",
                     is_fence ? "fence" : "access", kernel.place(*op),
                     reach_of(kernel.infos[*op].consistency.scope), reach_of(needed),
                     is_fence ? fmt::format(", as {} has", fence_for(needed)) : "");
}

// As in `*sum += x`: one line both reads and writes.
bool is_update_in_steps(const Race& race) {
  const auto& [later, earlier] = std::tie(race.later, race.earlier);
  if (later.party->kernel != earlier.party->kernel) return false;
  const std::vector<exec::MicroOpInfo>& infos = later.party->kernel->infos;
  const exec::MicroOp* const ops = later.party->kernel->ops.data();
  const auto& [read, write] =
      later.kind.writes ? std::tie(earlier, later) : std::tie(later, earlier);
  if (read.kind.writes || write.kind.is_strong()) return false;
  return ops[read.op].source().offset == ops[write.op].source().offset &&
         ops[read.op].immediate == ops[write.op].immediate && read.op < write.op &&
         infos[read.op].source_line == infos[write.op].source_line;
}

// Whether a flag may be meant to order them: a strong write follows the earlier access, and the
// later one's kernel has a strong read.
bool uses_flag(const Race& race) {
  return !race.later.party->is_cooperative &&
         find_op(race.earlier,
                 [&](const MicroOp& op, const exec::MicroOpInfo& info) {
                   return op.index > race.earlier.op && op.space != Space::kNone &&
                          info.consistency.scope != Scope::kWeak &&
                          (info.consistency.is_update || op.result_count == 0);
                 }) &&
         find_op(race.later, [](const MicroOp& op, const exec::MicroOpInfo& info) {
           return info.consistency.scope != Scope::kWeak && op.result_count != 0;
         });
}

std::string for_commands(const Race& race) {
  const Party& later = *race.later.party;
  const Party& earlier = *race.earlier.party;
  if (later.is_child || earlier.is_child) {
    return "a child runs beside its parent and beside other streams' work; launch what must come "
           "later into the same stream, or into cudaStreamTailLaunch";
  }
  if (later.stream == earlier.stream && later.device == earlier.device)
    return "add a dependency between the two nodes of the graph; from a kernel, use one stream";
  return "put both in one stream, or record an event after the one and let the other's stream wait "
         "for it (cudaStreamWaitEvent)";
}

}  // namespace

std::string advice_for(const Race& race) {
  const auto& [later, earlier] = std::tie(race.later, race.earlier);
  if (!later.party->kernel || !earlier.party->kernel) return for_commands(race);
  const Scope needed = scope_between(*later.party, later.block, *earlier.party, earlier.block);
  if (later.kind.is_strong() && earlier.kind.is_strong()) return for_narrow_atomic(race, needed);
  if (race.lacks_wait) return for_asynchronous(race);
  const bool has_flag = race.in_shared_of == nullptr && uses_flag(race);
  if (race.lacks_acquire || has_flag) {
    std::optional<std::string> narrow = for_narrow_fence(later, needed);
    if (!narrow && !race.lacks_acquire) narrow = for_narrow_fence(earlier, needed);
    if (narrow) return *narrow;
  }
  if (race.lacks_acquire) {
    return fmt::format("the thread has seen the other's flag; put {} after it reads the flag",
                       fence_for(needed));
  }
  if (has_flag) {
    return fmt::format(
        "a flag or a lock orders nothing by itself; put {} before it is set and after it is read",
        fence_for(std::max(needed, Scope::kGpu)));
  }
  if (later.party != earlier.party) return for_commands(race);
  if (is_update_in_steps(race)) return "update it with an atomic, such as atomicAdd";
  const std::string_view or_else =
      later.kind.writes && earlier.kind.writes ? ", or let only one thread write" : "";
  if (needed == Scope::kBlock) {
    const bool is_one_warp = later.thread / exec::kWarpSize == earlier.thread / exec::kWarpSize;
    return fmt::format("put {} between them{}", is_one_warp ? "__syncwarp()" : "__syncthreads()",
                       or_else);
  }
  if (needed == Scope::kCluster) return fmt::format("put cluster.sync() between them{}", or_else);
  return fmt::format(
      "no barrier spans blocks; put them in two launches, or on two sides of grid.sync(){}",
      or_else);
}

}  // namespace warpsim::observe::race
