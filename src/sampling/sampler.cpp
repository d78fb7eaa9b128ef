#include "sampling/sampler.h"

#include "config/gpu.h"
#include "exec/functional/on_host.h"

namespace warpsim::sampling {
namespace {

const config::Option<double> kTolerance{
    "sample.tolerance",
    "0.03",
    {0, 1},
    "With --sample, the share by which a launch or a wave may differ from one that stands for it"};

constexpr u32 kWariness = 8;
// Kernels that are gone leave their shapes behind, so all are forgotten at so many.
constexpr std::size_t kMostShapes = 1 << 16;

}  // namespace

Sampler::Sampler(const config::Config& config, const exec::PageTable& pages, Workers& workers,
                 timing::Gpu& gpu, CacheHistory& history, SharingOf sharing)
    : config_(config),
      pages_(pages),
      workers_(workers),
      gpu_(gpu),
      history_(history),
      sharing_(std::move(sharing)),
      tolerance_(config[kTolerance]),
      survey_(gpu.sides()),
      trial_(config, pages, workers),
      experiment_(config, gpu, tolerance_) {}

// Grids count as equal if their fullest SMs have equally many blocks. The behaviour has the rest.
std::shared_ptr<Sampler::Shape> Sampler::shape_of(const exec::Grid& grid) {
  const exec::Launch& launch = grid.launch;
  const Key key{
      &grid.kernel(),
      {divide_up(launch.grid.volume(), config_[gpu::kSms]), launch.block.x, launch.block.y,
       launch.block.z, launch.cluster.volume(), launch.is_cluster_explicit,
       launch.dynamic_shared_bytes, launch.carve_out, launch.window.bytes,
       std::bit_cast<u32>(launch.window.hit_ratio), static_cast<u64>(launch.window.hit),
       static_cast<u64>(launch.window.miss), launch.persistence.bytes}};
  if (shapes_.size() == kMostShapes) shapes_.clear();
  std::shared_ptr<Shape>& shape = shapes_[key];
  if (!shape || shape->kernel.expired())
    shape = std::make_shared<Shape>(Shape{launch.kernel, Likes(tolerance_)});
  return shape;
}

Sampler::Verdict Sampler::admit_in_company(const exec::Grid& grid) {
  Verdict verdict{.shape = shape_of(grid)};
  note_company(verdict);
  return verdict;
}

void Sampler::note_company(Verdict& verdict) { verdict.shape->wariness = kWariness; }

void Sampler::learn(const Verdict& verdict, Cycles overhead, Measurement measurement) {
  Shape& shape = *verdict.shape;
  if (shape.wariness != 0) --shape.wariness;
  if (verdict.behaviour) shape.likes.learn(*verdict.behaviour, overhead, std::move(measurement));
}

// The results of a kernel that reads the clock depend on its timing, and neither the heap, a launch
// nor another process can be wound back.
Sampler::Verdict Sampler::consider(exec::Grid& grid) {
  Verdict verdict{.shape = shape_of(grid)};
  if (!verdict.shape->can_be_tried || verdict.shape->wariness != 0 || grid.kernel().reads_clock ||
      grid.kernel().uses_heap || grid.kernel().calls_runtime || pages_.is_shared_between_processes)
    return verdict;
  if (!consider_job(grid, verdict)) consider_trial(grid, verdict);
  return verdict;
}

// A link or a page fault makes a launch unlike any that its behaviour would match.
bool Sampler::reaches_far() const {
  return std::ranges::any_of(survey_.footprint.chunks(),
                             [this](const exec::Footprint::Chunk& chunk) {
                               return gpu_.is_far(chunk.address, chunk.written != 0);
                             });
}

// The host computes even the launches that are timed, so that equal calls give equal bits.
bool Sampler::consider_job(exec::Grid& grid, Verdict& verdict) {
  if (!grid.launch.host_routine) return false;
  survey_.start(grid);
  const std::unique_ptr<HostJob> job = exec::host_job_of(grid, pages_);
  grid.survey = nullptr;
  const auto is_seen_by_host = [this](const exec::Footprint::Chunk& chunk) {
    return chunk.written != 0 && sharing_(chunk.address) == Sharing::kHostAtAnyTime;
  };
  if (!job || std::ranges::any_of(survey_.footprint.chunks(), is_seen_by_host) || reaches_far())
    return false;

  const std::vector<Use> uses = uses_of(survey_.footprint, pages_);
  Behaviour behaviour = Behaviour::of(grid, survey_, uses, history_.add(uses));
  behaviour.extents = job->extents();
  verdict.measurement = verdict.shape->likes.estimate(behaviour, grid.overhead, so_far_);
  if (!verdict.measurement) {
    history_.settle();
    verdict.measurement = experiment_.time_rounds(grid, *job, keeper_for(grid.kernel(), sharing_));
    verdict.shape->likes.learn(behaviour, grid.overhead, *verdict.measurement);
  }
  if (verdict.measurement->is_estimate) history_.owe(uses);
  exec::run_on_host(*job, grid, workers_);
  return true;
}

void Sampler::consider_trial(exec::Grid& grid, Verdict& verdict) {
  const exec::Footprint::Keeper keeper = keeper_for(grid.kernel(), sharing_);
  // A job that could not be taken must not run on trial either.
  grid.launch.host_routine.reset();
  verdict.shape->can_be_tried = trial_.run(grid, survey_, keeper);
  if (!verdict.shape->can_be_tried) return;

  const std::vector<Use> uses = uses_of(survey_.footprint, pages_);
  if (reaches_far()) {
    history_.add(uses);
    survey_.footprint.exchange();
    return grid.rewind();
  }
  const Behaviour& behaviour =
      verdict.behaviour.emplace(Behaviour::of(grid, survey_, uses, history_.add(uses)));
  verdict.measurement = verdict.shape->likes.estimate(behaviour, grid.overhead, so_far_);
  if (!verdict.measurement) {
    survey_.footprint.exchange();
    if (!Experiment::suits(survey_)) return grid.rewind();
    history_.settle();
    verdict.measurement = experiment_.time_waves(grid, survey_, behaviour, keeper);
    verdict.shape->likes.learn(behaviour, grid.overhead, *verdict.measurement);
    survey_.footprint.exchange();
  }
  if (verdict.measurement->is_estimate) history_.owe(uses);
}

}  // namespace warpsim::sampling
