// Moves the SMs and the block scheduler through one window.
//
// Two things pass between SMs faster than the round trip to L2 that makes a window: a block that
// takes the place of another, and a signal within a cluster. So an SM runs only as far as neither
// can reach it unseen, and the window takes as many rounds as that needs. With the usual latencies,
// and without clusters, it takes one.
#pragma once

#include <memory>
#include <span>

#include "base/workers.h"
#include "timing/sm/sm.h"
#include "timing/system/block_scheduler.h"

namespace warpsim::timing {

class SmStepper {
 public:
  SmStepper(std::span<const std::unique_ptr<Sm>> sms, BlockScheduler& scheduler,
            BlockScheduler::Launch launch, const exec::PageTable& pages, Workers& workers,
            bool steps_in_reverse);

  // Runs all SMs to the window's end. The scheduler's last decisions are left for finish().
  void run(Cycle start, Cycle end, bool has_clusters);
  // It touches neither global memory nor the memory system, so it can run while those work.
  void finish();

  void pause_after(Cycle cycle, Inspector::Pause pause) {
    pause_cycle_ = cycle;
    pause_ = std::move(pause);
  }
  // All SMs have done the cycles before this.
  [[nodiscard]] Cycle reached() const { return reached_; }

  // The SMs that have run in the window, in rising order.
  [[nodiscard]] std::span<const u32> active() const { return active_; }

 private:
  // Returns up to which cycle the block scheduler has decided.
  Cycle run_until(Cycle decided, Cycle end, bool has_clusters);
  void run_round(Cycle decided, Cycles block_latency, bool has_clusters);
  void run_gpc(u32 gpc, Cycle decided, Cycles block_latency, exec::Context& context);
  void list_active();
  void report_departures();

  const std::span<const std::unique_ptr<Sm>> sms_;
  BlockScheduler& scheduler_;
  const BlockScheduler::Launch launch_;
  Workers& workers_;
  const bool steps_in_reverse_;

  std::vector<exec::Context> contexts_;  // by host thread
  std::vector<u32> first_sms_;           // of each GPC, and then the number of SMs
  Cycle end_;
  Cycle reached_;
  Cycle pause_cycle_ = kNever;
  Inspector::Pause pause_;
  std::vector<Cycle> limits_;  // by SM, for the round at hand
  std::vector<u32> due_;       // the SMs with work in that round
  std::vector<u32> active_;
  Workers::Seconds seconds_per_cycle_{};  // what an SM took in the last round
};

}  // namespace warpsim::timing
