// An SM's shared memory: its banks, and the way to the shared memory of the cluster's other SMs.
#pragma once

#include "exec/memory/address_sink.h"
#include "timing/engine/port.h"
#include "timing/site.h"

namespace warpsim::timing {

extern const config::Option<Cycles> kClusterLatency;

class SharedMemory {
 public:
  explicit SharedMemory(SmSite& site);

  // How often an access must pass over the banks. Lanes on the same word share a pass, except
  // those of an atomic.
  [[nodiscard]] u32 passes_of(const exec::Lanes<u32>& offsets, exec::Shape shape) const;
  // The same for a whole warp whose lanes are at one address, or else side by side.
  [[nodiscard]] u32 passes_of_run(u32 bytes, bool is_uniform) const {
    const u32 words = is_uniform ? bytes / 8 : bytes * exec::kWarpSize / kBankBytes >> bank_bits_;
    return std::max(words, 1U);
  }

  [[nodiscard]] Cycles replay_latency() const { return replay_latency_; }

  // Returns when the result of an access that begins at `access.cycle` is ready.
  Cycle access(const MemoryEvent& access);
  // Counts the passes beyond the `least` that an access of this width needs.
  void count_conflicts(GridSlot grid, u32 passes, u32 least);
  // Moves so many lines to or from another SM of the cluster, and returns when that ends.
  Cycle cross_cluster(Cycle now, u32 lines) {
    cluster_port_.reserve(now, cluster_line_time_ * lines);
    return cluster_port_.free_at() + cluster_latency_;
  }

 private:
  static constexpr u32 kBankBytes = 4;

  [[nodiscard]] u32 count_passes(const exec::Lanes<u32>& offsets, exec::Shape shape) const;
  [[nodiscard]] u32 passes_of_part(const exec::Lanes<u32>& offsets, exec::LaneMask lanes,
                                   bool broadcasts) const;

  SmSite& site_;
  const u32 bank_bits_;
  const Cycles latency_;
  const Cycles replay_latency_;
  const Cycles cluster_latency_;
  const Ticks cluster_line_time_;

  Port cluster_port_;
};

}  // namespace warpsim::timing
