// Results without timing. Clusters of blocks start in order, host threads share them out, and one
// that polls gives way.
#pragma once

#include <atomic>
#include <deque>
#include <list>

#include "base/workers.h"
#include "exec/functional/cluster_runner.h"

namespace warpsim::exec {

class FunctionalEngine : public Engine {
 public:
  FunctionalEngine(const config::Config& config, const PageTable& pages, Workers& workers);

  void submit(Grid& grid) override;
  std::vector<Grid*> run(Cycle until) override;
  [[nodiscard]] Cycle now() const override { return now_; }

  [[nodiscard]] Counts counts_so_far(const Grid& grid) const override { return grid.counts; }
  [[nodiscard]] std::vector<Block*> blocks() override;
  // Whether some block has given way, and waits for its next turn.
  [[nodiscard]] bool is_polling() const;

 private:
  // Room on the SMs for one cluster.
  struct Place {
    std::atomic<bool> is_taken = false;
    Cycles free_since{};  // from the grid's start, if the kernel reads the clock
  };

  struct Resident {
    Grid* grid = nullptr;
    std::vector<Place> places;
    u64 turn_length = 0;                   // in instructions, of late; 0 if it is not known
    std::deque<ResidentCluster> paused{};  // clusters that gave way
    std::deque<ResidentCluster> held{};    // of the first wave
    Horizon horizon = kNoHorizon;          // of those
    Cycles longest_warp{};
  };

  // The clusters that get a turn: some from a queue, then some new ones, in chunks.
  struct Round {
    std::deque<ResidentCluster>* queue = nullptr;
    u64 resumed = 0;
    u64 fresh = 0;
    u64 chunk = 1;
  };
  class Turns;

  // Returns false if the grid's own instructions must run.
  bool try_host(Resident& resident);
  [[nodiscard]] Round plan(Resident& resident) const;
  // Returns the instructions that it took.
  u64 run_round(Resident& resident);
  u64 collect_tallies(Resident& resident);
  [[nodiscard]] Cycle estimate(const Resident& resident) const;

  const u32 issue_width_;
  const PageTable& pages_;
  Workers& workers_;

  Cycle now_;
  CausalClock causal_clock_;
  std::list<Resident> residents_;      // the first is running
  std::deque<ClusterRunner> runners_;  // by thread
};

}  // namespace warpsim::exec
