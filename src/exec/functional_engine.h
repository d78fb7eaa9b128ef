// Results without timing. Clusters of blocks start in order, host threads share them out, and one
// that polls gives way.
#pragma once

#include <deque>
#include <list>

#include "base/workers.h"
#include "exec/cluster_runner.h"

namespace warpsim::exec {

class FunctionalEngine : public Engine {
 public:
  FunctionalEngine(const config::Config& config, const PageTable& pages, Workers& workers);

  void submit(Grid& grid) override;
  std::vector<Grid*> run(Cycle until) override;
  [[nodiscard]] Cycle now() const override { return now_; }

  [[nodiscard]] Counts counts_so_far(const Grid& grid) const override { return grid.counts; }
  [[nodiscard]] std::vector<Block*> blocks() override;

 private:
  struct Resident {
    Grid* grid = nullptr;
    u64 turn_length = 0;          // in instructions, of late; 0 before the first
    std::deque<Blocks> paused{};  // clusters that gave way
    Cycles longest_warp{};
  };

  // The clusters that get a turn: some that were paused, then some new ones, in chunks.
  struct Round {
    u32 resumed = 0;
    u64 fresh = 0;
    u64 chunk = 1;
  };

  [[nodiscard]] Round plan(const Resident& resident) const;
  // Returns the instructions that it took.
  u64 run_round(Resident& resident);
  u64 collect_tallies(Resident& resident);
  [[nodiscard]] Cycle estimate(const Resident& resident) const;

  const u32 sms_;
  const u32 issue_width_;
  const Cycles launch_cycles_;
  Workers& workers_;

  Cycle now_;
  std::list<Resident> residents_;      // the first is running
  std::deque<ClusterRunner> runners_;  // by thread
};

}  // namespace warpsim::exec
