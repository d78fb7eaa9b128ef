// Results without timing: blocks run one after another, and one that polls gives way.
#pragma once

#include <deque>
#include <memory>

#include "exec/block.h"
#include "exec/engine.h"

namespace warpsim::exec {

class FunctionalEngine : public Engine, private Clock {
 public:
  FunctionalEngine(const config::Config& config, const PageTable& pages);

  void submit(Grid& grid) override;
  std::vector<Grid*> run(Cycle until) override;
  [[nodiscard]] Cycle now() const override { return now_; }

 private:
  struct Resident {
    Grid* grid = nullptr;
    std::deque<std::unique_ptr<Block>> blocks{};  // those that gave way
    u64 instructions = 0;
    Cycles longest_warp{};
    bool resumes_next = false;
  };

  [[nodiscard]] Cycle now(const Warp& warp) const override;
  [[nodiscard]] Time time_at(Cycle cycle) const override { return frequency_.time_at(cycle); }

  // These return false if the block gave way.
  bool run_next_block(Resident& resident);
  bool run_block(Resident& resident, Block& block);
  [[nodiscard]] Cycle estimate(const Resident& resident) const;

  const u32 sms_;
  const u32 issue_width_;
  const Cycles launch_cycles_;
  const Frequency frequency_;

  Cycle now_;
  Context context_;
  std::deque<Resident> residents_;  // the first is running
  std::unique_ptr<Block> spare_block_;
};

}  // namespace warpsim::exec
