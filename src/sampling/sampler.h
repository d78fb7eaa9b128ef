// Decides how much of a launch must be timed, for --sample.
//
// A launch first runs functionally, on trial. If launches like it have been timed, that run stands
// and their time is its estimate. If not, it is undone, and the launch goes to the cycle model.
#pragma once

#include <map>

#include "sampling/experiment.h"
#include "sampling/likes.h"
#include "sampling/trial.h"

namespace warpsim::sampling {

class Sampler {
  struct Shape;

 public:
  // What it made of a launch.
  struct Verdict {
    // With this the launch has its results. Without, it has not run, and must be timed.
    std::optional<Measurement> measurement;
    std::optional<Behaviour> behaviour;
    std::shared_ptr<Shape> shape;
  };

  Sampler(const config::Config& config, const exec::PageTable& pages, Workers& workers,
          timing::Gpu& gpu, CacheHistory& history, SharingOf sharing);

  // For a launch that has the GPU to itself so far. Throws a fault, after which the GPU is
  // unusable.
  Verdict consider(exec::Grid& grid);
  // For one that starts beside others, and so must be timed.
  Verdict admit_in_company(const exec::Grid& grid);
  // Another launch has come to share the GPU with this one.
  static void note_company(Verdict& verdict);
  void note_end(const exec::Grid& grid) { so_far_ = so_far_ + (grid.end - grid.start); }
  // It was timed, and had the GPU to itself.
  static void learn(const Verdict& verdict, Cycles overhead, Measurement measurement);

 private:
  // What must be equal in launches that stand for each other.
  using Key = std::pair<const exec::Kernel*, std::array<u64, 13>>;

  struct Shape {
    std::weak_ptr<const exec::Kernel> kernel;
    Likes likes;
    bool can_be_tried = true;
    u32 wariness = 0;  // how many more launches are timed in case they have company
  };

  std::shared_ptr<Shape> shape_of(const exec::Grid& grid);
  // Returns false if the host cannot compute the launch.
  // Of the launch that `survey_` holds.
  [[nodiscard]] bool reaches_far() const;
  bool consider_job(exec::Grid& grid, Verdict& verdict);
  void consider_trial(exec::Grid& grid, Verdict& verdict);

  const config::Config& config_;
  const exec::PageTable& pages_;
  Workers& workers_;
  const timing::Gpu& gpu_;
  CacheHistory& history_;
  const SharingOf sharing_;
  const double tolerance_;

  Cycles so_far_;
  exec::Survey survey_;
  Trial trial_;
  Experiment experiment_;
  std::map<Key, std::shared_ptr<Shape>> shapes_;
};

}  // namespace warpsim::sampling
