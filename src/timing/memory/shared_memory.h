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
  // The same for a whole warp, where the lanes of each octet are at one address or side by side.
  [[nodiscard]] u32 passes_of_octets(const std::array<u32, exec::kOctets>& firsts, u32 bytes,
                                     bool is_uniform) const {
    const u32 kind = (bytes * 2 + (is_uniform ? 1 : 0)) * kBankBytes + firsts[0] % kBankBytes;
    const OctetKey key{u64{firsts[1] - firsts[0]} << 32 | kind,
                       u64{firsts[2] - firsts[0]} << 32 | (firsts[3] - firsts[0])};
    auto& [known, passes] = recent_[(key.first + key.second) * 0x9E3779B97F4A7C15 >> 61];
    if (known != key) [[unlikely]] {
      known = key;
      passes = count_passes_of_octets(firsts, bytes, is_uniform);
    }
    return passes;
  }

  [[nodiscard]] Cycles replay_latency() const { return replay_latency_; }

  // Returns when the result of an access that begins at `access.cycle` is ready.
  Cycle access(const MemoryEvent& access) {
    const u32 replays = std::max(access.passes, 1U) - 1;
    Counts& counts = site_.counts(access.grid);
    counts[kPasses] += access.passes;
    counts[kReplays] += replays;
    if (site_.shared_accessed.is_heard()) site_.shared_accessed.tell(MemoryEvent(access));
    return access.cycle + latency_ + replay_latency_ * replays;
  }
  // Counts the passes beyond the `least` that an access of this width needs.
  void count_conflicts(GridSlot grid, u32 passes, u32 least);
  // Moves so many lines to or from another SM of the cluster, and returns when that ends.
  Cycle cross_cluster(Cycle now, u32 lines) {
    cluster_port_.reserve(now, cluster_line_time_ * lines);
    return cluster_port_.free_at() + cluster_latency_;
  }

 private:
  using OctetKey = std::pair<u64, u64>;

  static constexpr u32 kBankBytes = 4;
  static const Counter kPasses;
  static const Counter kReplays;

  [[nodiscard]] u32 count_passes_of_octets(const std::array<u32, exec::kOctets>& firsts, u32 bytes,
                                           bool is_uniform) const;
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
  mutable std::array<std::pair<OctetKey, u32>, 8> recent_{};  // patterns, with their passes
};

}  // namespace warpsim::timing
