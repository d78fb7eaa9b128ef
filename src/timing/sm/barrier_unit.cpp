#include "timing/sm/barrier_unit.h"

#include "timing/memory/shared_memory.h"

namespace warpsim::timing {
namespace {

using config::Option;

constexpr config::Range kLatencies{1, 100000};

const Option<Cycles> kLatency{"sm.barrier_latency", "14", kLatencies,
                              "Cycles from the last arrival at a barrier to the next issue"};
const Option<Cycles> kInterval{"sm.barrier_interval", "2", kLatencies,
                               "Cycles that an SM takes to count a warp at a barrier"};
const Option<Cycles> kClusterBarrierLatency{
    "cluster.barrier_latency", "72", kLatencies,
    "Cycles until the other blocks of a cluster know that one has come to its barrier"};

}  // namespace

// cluster.latency is that of a round trip, and a message goes only one way.
BarrierUnit::BarrierUnit(const SmSite& site)
    : sm_(site.index),
      latency_(site.config[kLatency]),
      interval_(site.config[kInterval]),
      message_latency_{divide_up(site.config[kClusterLatency].count, 2)},
      cluster_barrier_latency_(site.config[kClusterBarrierLatency]) {}

void BarrierUnit::send(Cycle now, const exec::Signal& signal) {
  const bool is_message = signal.kind == exec::Signal::Kind::kMbarrier;
  route(now + (is_message ? message_latency_ : cluster_barrier_latency_), signal);
}

void BarrierUnit::send_at(Cycle now, Cycle at, const exec::Signal& signal) {
  route(std::max(at, now + (signal.target().sm == sm_ ? Cycles{1} : message_latency_)), signal);
}

void BarrierUnit::route(Cycle at, const exec::Signal& signal) {
  if (signal.target().sm == sm_) return post(at, signal);
  outbox.emplace_back(at, signal);
}

void BarrierUnit::deliver(Cycle now) {
  for (; !signals_.empty() && signals_.begin()->first <= now; signals_.erase(signals_.begin()))
    signals_.begin()->second.deliver();
  next_ = signals_.empty() ? kNever : signals_.begin()->first;
}

}  // namespace warpsim::timing
