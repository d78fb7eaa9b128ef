// An SM's barrier unit. It counts warps at their block's barriers, and carries the signals that
// change an mbarrier or announce a block at its cluster's barrier, here or in another SM.
#pragma once

#include <map>
#include <vector>

#include "exec/sync/cluster.h"
#include "timing/engine/port.h"
#include "timing/site.h"

namespace warpsim::timing {

class BarrierUnit {
 public:
  explicit BarrierUnit(const SmSite& site);

  // Counts a warp that arrives at `now`. Returns when the barrier opens if that warp was the last.
  Cycle arrive(Cycle now) { return port_.reserve(now, interval_) + latency_; }
  [[nodiscard]] Cycles latency() const { return latency_; }

  // No signal reaches another SM sooner than this after it was sent.
  [[nodiscard]] Cycles least_remote_latency() const {
    return std::min(message_latency_, cluster_barrier_latency_);
  }
  // A warp sends the signal at `now`.
  void send(Cycle now, const exec::Signal& signal);
  // The signal is due at `at`, as it is at the end of a copy, or once it has got to its SM.
  void send_at(Cycle now, Cycle at, const exec::Signal& signal);
  // Takes a signal for a block of this SM.
  void post(Cycle at, const exec::Signal& signal) {
    signals_.emplace(at, signal);
    next_ = std::min(next_, at);
  }

  [[nodiscard]] Cycle next() const { return next_; }
  // Gives the blocks the signals that are due.
  void deliver(Cycle now);

  std::vector<std::pair<Cycle, exec::Signal>> outbox;  // The engine takes these to their SMs.

 private:
  void route(Cycle at, const exec::Signal& signal);

  Cycle next_ = kNever;
  const u32 sm_;
  const Cycles latency_;
  const Cycles interval_;
  const Cycles message_latency_;
  const Cycles cluster_barrier_latency_;

  Port port_;
  std::multimap<Cycle, exec::Signal> signals_;
};

}  // namespace warpsim::timing
