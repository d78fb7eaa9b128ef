// An SM's load/store unit. Each sub-core queues its memory instructions for it, and they take turns
// on the one data path that shared memory and L1 have in common.
#pragma once

#include "timing/memory/coalescer.h"
#include "timing/memory/l1_cache.h"

namespace warpsim::timing {

class LoadStoreUnit {
 public:
  struct Outcome {
    Cycle start;     // when the data path took it up
    Cycle ready;     // kNever if it waits for L2
    u32 writes = 0;  // that are under way for it
  };

  explicit LoadStoreUnit(SmSite& site);

  // A sub-core issues a load, a store or an atomic.
  Outcome issue(Cycle now, u32 sub_core, const MemoryAccess& access) {
    Queue& queue = queues_[sub_core];
    const Cycle earliest = queue.port.reserve(now, interval_);
    const Outcome outcome = access.lines.empty() ? serve_shared(now, earliest, access)
                                                 : serve_lines(now, earliest, access);
    queue.note_leaving(outcome.start);
    return outcome;
  }
  // A sub-core issues an instruction that only takes one pass, as a shuffle does. Returns its
  // start.
  Cycle issue_pass(Cycle now, u32 sub_core);
  // The same for one that waits behind the others, but needs no pass, and having no
  // addresses takes half as long to hand on.
  Cycle pass_queue(Cycle now, u32 sub_core);
  // The sub-core's queue is full until this cycle.
  [[nodiscard]] Cycle queue_full_until(u32 sub_core) const {
    return queues_[sub_core].leaves[queues_[sub_core].oldest];
  }
  // When each of the last entries of that queue left, or will.
  [[nodiscard]] std::span<const Cycle> leaving(u32 sub_core) const {
    return queues_[sub_core].leaves;
  }
  [[nodiscard]] Cycle data_path_free_at() const { return data_path_.free_at(); }

  // The tensor cores reach the data path without a queue.
  Cycle take_passes(Cycle now, s64 passes) { return data_path_.reserve(now, Cycles{passes}); }

  SharedMemory shared;
  Coalescer coalescer;
  CrossbarPort port;
  L1Cache l1;

 private:
  struct Queue {
    Port port;
    std::vector<Cycle> leaves;  // a ring that says when each of the last entries left, or will
    u32 oldest = 0;

    [[nodiscard]] Cycle last_leaving() const {
      return leaves[(oldest == 0 ? leaves.size() : oldest) - 1];
    }
    void note_leaving(Cycle at) {
      leaves[oldest] = at;
      if (++oldest == leaves.size()) oldest = 0;
    }
  };

  Outcome serve_shared(Cycle now, Cycle earliest, const MemoryAccess& access) {
    const Cycle start = std::max(earliest, take_passes(now, std::max(access.bank_passes, 1U)));
    const Cycle ready =
        shared.access({start, access.warp, access.pc, access.grid, {}, access.bank_passes});
    // Each further register of a wide load takes a cycle more to write (calibrate/shared.cu).
    const Cycles writing{std::clamp(access.bank_passes, 1U, access.least_passes) - 1};
    return {start,
            ready + (access.kind == MemoryAccess::Kind::kAtomic ? atomic_latency_ : writing)};
  }
  Outcome serve_lines(Cycle now, Cycle earliest, const MemoryAccess& access);

  SmSite& site_;
  const Cycles interval_;
  const Cycles atomic_latency_;
  std::vector<Queue> queues_;  // by sub-core
  Port data_path_;
};

}  // namespace warpsim::timing
