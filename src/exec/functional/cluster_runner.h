// One host thread's part of functional mode: it runs a cluster until that ends or gives way.
#pragma once

#include <vector>

#include "exec/block.h"
#include "exec/engine.h"
#include "exec/functional/causal_clock.h"
#include "exec/sync/completions.h"

namespace warpsim::exec {

struct ResidentCluster {
  std::vector<Block> blocks;
  u32 place = 0;  // among those that the GPU holds at once
  // It belongs to the first wave, and has not yet let the rest of that catch up.
  bool may_gather = false;
  Horizon horizon = kNoHorizon;
  Cycles age{};  // of its oldest warp
};

class alignas(64) ClusterRunner : private Clock, private Completions {
 public:
  enum class Outcome : u8 {
    kFinished,
    kPaused,  // it polls
    kHeld,    // until the rest of the first wave has come as far
  };

  // What it did since the last take_tally().
  struct Tally {
    Executed executed;
    Cycles longest_warp;
    u64 turns = 0;
    u64 blocks_finished = 0;
  };

  ClusterRunner(const config::Config& config, const PageTable& pages, CausalClock& causal_clock);
  ClusterRunner(const ClusterRunner&) = delete;

  void set_concurrent(bool is_concurrent) { context_.is_concurrent = is_concurrent; }

  // The cluster that starts with the grid's block number `first`, when the grid is `age` old.
  ResidentCluster start(Grid& grid, u64 first, u32 place, Cycles age);
  // Takes the blocks if they finish. Throws the kernel's fault.
  Outcome run(ResidentCluster& cluster);

  Tally take_tally() { return std::exchange(tally_, {}); }

 private:
  [[nodiscard]] Cycle now(const Warp& warp) const override;
  [[nodiscard]] const Frequency& frequency() const override { return frequency_; }

  void send(const Signal& signal) override { signal.deliver(); }
  void send_after_copies(const Warp& /*warp*/, const Signal& signal) override { send(signal); }
  void start(const Warp& warp, Transfer transfer) override;

  // What one pass over a cluster's warps came to.
  struct Sweep {
    bool has_advanced = false;
    bool gives_way = false;
  };

  Outcome take_turn(ResidentCluster& cluster);
  Sweep sweep(ResidentCluster& cluster);
  Stop run_warp(ResidentCluster& cluster, Warp& warp);
  bool take_released(Block& block) const;

  const u32 sms_;
  const Frequency frequency_;
  CausalClock& causal_clock_;

  Context context_;
  Tally tally_;
  std::vector<std::vector<Block>> spare_blocks_;
};

}  // namespace warpsim::exec
