// The engine of the cycle model: it moves the SMs, the block scheduler and the memory system
// through time.
//
// The SMs advance in windows as long as the round trip to L2, so that none can affect another
// through memory within one. Between windows, their stores and requests take effect in a fixed
// order. So host threads can share out the SMs, and the result does not depend on how they do.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "exec/survey.h"
#include "timing/engine/memory_system.h"
#include "timing/engine/sm_stepper.h"
#include "timing/statistics/collector.h"
#include "timing/statistics/traffic_sampler.h"
#include "timing/system/clock_governor.h"
#include "timing/system/dependent_launches.h"

namespace warpsim::timing {

class Gpu : public exec::Engine, private Inspector {
 public:
  struct Options {
    bool cold_caches = false;
    // The order must not matter; tests use this to show it.
    bool steps_in_reverse = false;
    exec::Simd simd = exec::choose_simd({});
    exec::Frequency* frequency = nullptr;  // learns of the clock's dips
    links::Attachment attachment{};
  };

  Gpu(const config::Config& config, const exec::PageTable& pages, Workers& workers,
      Options options);

  void submit(exec::Grid& grid) override;
  std::vector<exec::Grid*> run(Cycle until) override;
  [[nodiscard]] Cycle now() const override { return now_; }
  [[nodiscard]] Counts counts_so_far(const exec::Grid& grid) const override;
  [[nodiscard]] std::vector<exec::Block*> blocks() override;
  void host_wrote(u64 physical, u64 bytes) override;

  // Leaves a line in L2, as untimed work has. It is counted by physical address.
  void warm(u64 line, Warmth warmth);
  // The grid ends after so many blocks, which must be more than have started.
  void cut_short(exec::Grid& grid, u64 blocks);
  // Whether an access near this address of the program's would cross a link or fault.
  [[nodiscard]] bool is_far(u64 address, bool writes) const;
  [[nodiscard]] exec::Survey::Sides sides() const;
  [[nodiscard]] const DependentLaunches& dependents() const { return dependents_; }
  [[nodiscard]] Cycles miss_latency() const { return memory_.miss_latency(); }

 private:
  void pause_after(Cycle cycle, Pause pause) override {
    stepper_.pause_after(cycle, std::move(pause));
  }
  [[nodiscard]] Cycle cycle_of(u32 sm) const override {
    return std::max(sms_[sm]->site().now, stepper_.reached() - Cycles{1});
  }
  [[nodiscard]] std::optional<WarpState> state_of(u32 sm, const exec::Warp& warp) const override {
    return sms_[sm]->state_of(warp, cycle_of(sm));
  }
  [[nodiscard]] std::vector<Queue> queues_of(u32 sm) const override {
    return sms_[sm]->queues(cycle_of(sm));
  }
  [[nodiscard]] std::vector<Queue> memory_queues() const override { return memory_.queues(); }
  [[nodiscard]] exec::StoreLog* unseen_stores(u32 sm) override {
    return stepper_.reached() < now_ && sms_[sm]->has_run_in(now_) ? &sms_[sm]->log : nullptr;
  }

  [[nodiscard]] std::vector<std::unique_ptr<Sm>> make_sms() const;
  std::vector<MemorySystem::Terminal> terminals();
  std::vector<SmSite*> sm_sites();
  template <class Action>
  void keep_plugin_error(Action action);
  const Program& program_of(const exec::Grid& grid);
  void offer_blocks(const ResidentGrid& resident);
  void release_dependents();
  std::vector<exec::Grid*> run_windows(Cycle until);
  Cycle next_event();
  // Returns how many SMs had work.
  u32 run_window(Cycle start);
  void launch_block(u32 sm, GridSlot slot, Cycle at);
  void apply_updates();
  void take_samples();
  void follow_clock(Cycle now);
  [[nodiscard]] Cycles lowered_between(Cycle start, Cycle end) const;
  [[nodiscard]] const Sm::Fault* first_fault() const;
  std::vector<exec::Grid*> take_finished();
  // Ends all grids. Without a culprit, the oldest gets the error.
  std::vector<exec::Grid*> abandon(exec::Grid* culprit, const Error& error);

  const config::Config& config_;
  const exec::PageTable& pages_;
  const Options options_;

  Cycle now_;
  ClockGovernor governor_;
  TrafficSampler traffic_;
  observe::Observer* observer_ = nullptr;  // the same for all grids
  std::vector<std::unique_ptr<Sm>> sms_;
  std::vector<const exec::StoreLog*> storing_;
  std::vector<const exec::OrderedUpdate*> updates_;
  MemorySystem memory_;
  BlockScheduler block_scheduler_;
  const DependentLaunches dependents_;
  SmStepper stepper_;
  Collector collector_;
  std::optional<Error> plugin_error_;  // from outside run(), which reports it
  std::list<ResidentGrid> residents_;
  std::map<const exec::Kernel*, std::unique_ptr<Program>> programs_;
};

}  // namespace warpsim::timing
