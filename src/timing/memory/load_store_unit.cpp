#include "timing/memory/load_store_unit.h"

namespace warpsim::timing {
namespace {

using config::Option;
using Kind = MemoryAccess::Kind;

const Option<Cycles> kInterval{"sm.memory_interval",
                               "4",
                               {1, 1000},
                               "Cycles between the memory instructions that a sub-core passes on"};
const Option<u32> kQueue{
    "sm.memory_queue", "5", {1, 256}, "Memory instructions that can wait in a sub-core"};
const Option<Cycles> kAtomicLatency{
    "shared.atomic_latency", "3", {0, 1000}, "Cycles more for the result of an atomic"};

const Counter kAccesses{"lsu.global_instructions", "warp instructions",
                        "Loads, stores and atomics that reached global or local memory"};

Coalescer::Use use_of(const MemoryAccess& access) {
  if (access.hints != nullptr && access.hints->named.is_prefetch) return Coalescer::Use::kPrefetch;
  const Kind kind = access.kind;
  if (kind == Kind::kLoad || kind == Kind::kLoadPastL1) return Coalescer::Use::kLoad;
  return kind == Kind::kStore ? Coalescer::Use::kStore : Coalescer::Use::kAtomic;
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(SmSite& site)
    : shared(site),
      coalescer(site, shared),
      port(site),
      l1(site, port),
      site_(site),
      interval_(site.config[kInterval]),
      atomic_latency_(site.config[kAtomicLatency]),
      queues_(site.sub_cores, {{}, std::vector<Cycle>(site.config[kQueue])}) {}

Cycle LoadStoreUnit::issue_pass(Cycle now, u32 sub_core) {
  Queue& queue = queues_[sub_core];
  const Cycle start = std::max(queue.port.reserve(now, interval_), take_passes(now, 1));
  queue.note_leaving(start);
  return start;
}

Cycle LoadStoreUnit::pass_queue(Cycle now, u32 sub_core) {
  Queue& queue = queues_[sub_core];
  const Cycle start =
      std::max(queue.port.reserve(now, Ticks::of(0.5 * interval_.count)), queue.last_leaving());
  queue.note_leaving(start);
  return start;
}

LoadStoreUnit::Outcome LoadStoreUnit::serve_lines(Cycle now, Cycle earliest,
                                                  const MemoryAccess& access) {
  Counts& counts = site_.counts(access.grid);
  ++counts[kAccesses];
  const u32 passes = coalescer.passes_of(access.lines, access.bank_passes, access.least_passes,
                                         use_of(access), counts);
  const Cycle start = std::max(earliest, take_passes(now, passes));
  if (site_.coalesced.is_heard())
    site_.coalesced.tell({start, access.warp, access.pc, access.grid, access.lines, passes});
  // A pass that only looks up more tags delays the data less than one over the banks.
  const u32 replays = std::max(access.bank_passes, access.least_passes) - 1;
  const Cycle end = start + std::max(Cycles{passes - 1}, shared.replay_latency() * replays);
  const auto [ready, writes] = l1.access(start, end, access);
  data_path_.hold_until(l1.blocked_until());
  return {start, ready, writes};
}

}  // namespace warpsim::timing
