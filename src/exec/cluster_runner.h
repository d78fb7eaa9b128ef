// One host thread's part of functional mode: it runs a cluster until that ends or gives way.
#pragma once

#include <vector>

#include "exec/block.h"
#include "exec/completions.h"
#include "exec/engine.h"

namespace warpsim::exec {

using Blocks = std::vector<Block>;  // of one cluster

class alignas(64) ClusterRunner : private Clock, private Completions {
 public:
  // What it did since the last take_tally().
  struct Tally {
    Executed executed;
    Cycles longest_warp;
    u64 turns = 0;
    u64 blocks_finished = 0;
  };

  ClusterRunner(const config::Config& config, const PageTable& pages);
  ClusterRunner(const ClusterRunner&) = delete;

  void set_concurrent(bool is_concurrent) { context_.is_concurrent = is_concurrent; }

  // The cluster that starts with the grid's block number `first`.
  Blocks start(Grid& grid, u64 first);
  // Takes the blocks and returns true if they finish. Throws the kernel's fault.
  bool run(Blocks& blocks);

  Tally take_tally() { return std::exchange(tally_, {}); }

 private:
  [[nodiscard]] Cycle now(const Warp& warp) const override;
  [[nodiscard]] Time time_at(Cycle cycle) const override { return frequency_.time_at(cycle); }

  void send(const Signal& signal) override { signal.deliver(); }
  void send_after_copies(const Warp& /*warp*/, const Signal& signal) override { send(signal); }
  void start(const Warp& warp, Transfer transfer) override;

  bool take_turn(Blocks& blocks);
  Stop run_warp(Warp& warp);

  const u32 sms_;
  const Cycles launch_cycles_;
  const Frequency frequency_;

  Context context_;
  Tally tally_;
  Blocks spare_blocks_;
};

}  // namespace warpsim::exec
