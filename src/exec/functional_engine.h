// Results without timing: clusters of blocks run one after another, and one that polls gives way.
#pragma once

#include <list>
#include <vector>

#include "exec/block.h"
#include "exec/completions.h"
#include "exec/engine.h"

namespace warpsim::exec {

class FunctionalEngine : public Engine, private Clock, private Completions {
 public:
  FunctionalEngine(const config::Config& config, const PageTable& pages);

  void submit(Grid& grid) override;
  std::vector<Grid*> run(Cycle until) override;
  [[nodiscard]] Cycle now() const override { return now_; }

  [[nodiscard]] Counts counts_so_far(const Grid& grid) const override { return grid.counts; }
  [[nodiscard]] std::vector<Block*> blocks() override;

 private:
  using Blocks = std::vector<Block>;  // of one cluster

  struct Resident {
    Grid* grid = nullptr;
    std::list<Blocks> clusters{};  // those that gave way
    Cycles longest_warp{};
    bool resumes_next = false;
  };

  [[nodiscard]] Cycle now(const Warp& warp) const override;
  [[nodiscard]] Time time_at(Cycle cycle) const override { return frequency_.time_at(cycle); }

  void send(const Signal& signal) override { signal.deliver(); }
  void send_after_copies(const Warp& /*warp*/, const Signal& signal) override { send(signal); }
  void start(const Warp& warp, Transfer transfer) override;

  // These return false if the cluster gave way.
  bool run_next_cluster(Resident& resident);
  bool run_cluster(Resident& resident, Blocks& blocks);
  Stop run_warp(Resident& resident, Warp& warp);
  [[nodiscard]] Cycle estimate(const Resident& resident) const;

  const u32 sms_;
  const u32 issue_width_;
  const Cycles launch_cycles_;
  const Frequency frequency_;

  Cycle now_;
  Context context_;
  std::list<Resident> residents_;  // the first is running
  Blocks spare_blocks_;
};

}  // namespace warpsim::exec
