// The engine of a run that does not time everything. A grid that is not to be timed runs
// functionally. One that is goes to the cycle model or, with --sample, perhaps gets an estimate.
// Either way the model's L2 learns of it, and the clock moves on.
#pragma once

#include <list>

#include "sampling/sampler.h"

namespace warpsim::sampling {

class MixedEngine : public exec::Engine {
 public:
  struct Options {
    timing::Gpu::Options timing;
    bool samples = false;
    SharingOf sharing;
  };

  MixedEngine(const config::Config& config, const exec::PageTable& pages, Workers& workers,
              const Options& options);

  void submit(exec::Grid& grid) override;
  std::vector<exec::Grid*> run(Cycle until) override;
  [[nodiscard]] Cycle now() const override;
  [[nodiscard]] Counts counts_so_far(const exec::Grid& grid) const override;
  [[nodiscard]] std::vector<exec::Block*> blocks() override;
  void host_wrote(u64 physical, u64 bytes) override { history_.host_wrote(physical, bytes); }

 private:
  enum class Stage : u8 {
    kWaiting,
    kUntimed,
    kTimed,
    kEstimated,  // It has its results, and stays until its end.
  };

  struct Entry {
    exec::Grid* grid;
    Stage stage = Stage::kWaiting;
    std::optional<Prerequisite> prerequisite{};  // once that has ended
    std::unique_ptr<exec::Survey> survey{};      // if it is untimed
    // With --sample.
    Sampler::Verdict verdict{};
    Cycle start{};  // The cycle model may see a later one.
    bool is_alone = true;
  };

  [[nodiscard]] bool has(Stage stage) const;
  // When a waiting grid must get its place; kNever while its prerequisite holds it back.
  [[nodiscard]] Cycle due(const Entry& entry) const;
  [[nodiscard]] Cycle next_event() const;
  void admit(Entry& entry);
  void admit_sampled(Entry& entry);
  void admit_in_company(Entry& entry);
  void time(Entry& entry);
  void finish(exec::Grid& grid);
  void finish_untimed(Entry& entry);
  void finish_sampled(Entry& entry);
  void lower_clock(exec::Grid& grid);
  std::vector<exec::Grid*> abandon(Cycle at);

  const config::Config& config_;
  const exec::PageTable& pages_;
  exec::Frequency* const frequency_;  // or null
  const links::Attachment attachment_;
  exec::FunctionalEngine functional_;
  timing::Gpu gpu_;
  CacheHistory history_;
  std::optional<Sampler> sampler_;

  Cycle now_;
  std::list<Entry> entries_;
  std::vector<std::unique_ptr<exec::Survey>> spare_surveys_;
};

}  // namespace warpsim::sampling
