#include "sampling/experiment.h"

#include <cmath>

#include "config/gpu.h"

namespace warpsim::sampling {
namespace {

constexpr Cycles kStride{256};
constexpr u32 kFewestWaves = 6;
constexpr u32 kTimedRounds = 3;

// Adds waves that went at the pace, and made the launch `factor` times the work.
void extrapolate(Measurement& measurement, const Pace& pace, double waves, double factor) {
  measurement.lengthen({std::llround(waves * pace.cycles)});
  measurement.uncertainty = {std::llround(waves * pace.doubt)};
  measurement.scale_counts(factor);
  measurement.is_estimate = true;
}

}  // namespace

Experiment::Experiment(const config::Config& config, timing::Gpu& gpu, double tolerance)
    : config_(config), gpu_(gpu), tolerance_(tolerance) {}

bool Experiment::suits(const exec::Survey& trial) { return trial.waves.size() > kFewestWaves; }

void Experiment::run(exec::Grid& copy, const exec::Grid& original, exec::Footprint::Keeper keeper,
                     const std::function<void()>& look) {
  copy.start = original.start;
  copy.overhead = original.overhead;
  if (original.profile) copy.profile = std::make_unique<exec::Profile>(copy.kernel().ops.size());
  survey_.start(copy, std::move(keeper));
  gpu_.submit(copy);
  while (gpu_.run(std::max(gpu_.now(), copy.start) + kStride).empty()) look();
  survey_.footprint.exchange();
  if (copy.fault) throw Error(*copy.fault);
}

// The pace changes once L2 has no more of what came before, or no more room for dirty lines. That
// matters only to a kernel that keeps DRAM busy.
u32 Experiment::first_settled_wave(const Behaviour& behaviour, u64 waves,
                                   double cycles_of_wave) const {
  constexpr double kIdleDram = 0.1;
  const double bytes_of_wave =
      static_cast<double>(behaviour.lines * exec::kLineBytes) / static_cast<double>(waves);
  if (bytes_of_wave <= kIdleDram * gpu::dram_bytes_per_cycle(config_) * cycles_of_wave) return 0;
  return std::ceil(static_cast<double>(config_[gpu::kL2Size].count) / bytes_of_wave);
}

// It drops whole waves from the end, so that the ramp and the last, partial wave are both timed.
Measurement Experiment::time_waves(const exec::Grid& grid, const exec::Survey& trial,
                                   const Behaviour& behaviour, exec::Footprint::Keeper keeper) {
  exec::Grid copy(grid.launch, config_);
  const u64 blocks = grid.launch.grid.volume();
  const std::span works = std::span(trial.waves).first(blocks / grid.wave_blocks);
  Progress finished;
  std::vector<Counts> counts;  // by the wave in whose middle they were taken
  std::optional<Pace> pace;
  u64 dropped = 0;
  run(copy, grid, std::move(keeper), [&] {
    finished.add(gpu_.now(),
                 static_cast<double>(copy.blocks_finished) / static_cast<double>(grid.wave_blocks));
    const auto middles = static_cast<std::size_t>(std::lround(finished.amount()));
    if (dropped != 0 || counts.size() == middles) return;
    counts.resize(middles, gpu_.counts_so_far(copy));
    const double cycles_of_wave =
        static_cast<double>((gpu_.now() - copy.start - copy.overhead).count) /
        static_cast<double>(middles);
    pace = steady_pace(finished, works, first_settled_wave(behaviour, works.size(), cycles_of_wave),
                       tolerance_);
    if (!pace || copy.blocks_started == blocks) return;
    dropped = (blocks - copy.blocks_started - 1) / grid.wave_blocks;
    if (dropped != 0) gpu_.cut_short(copy, blocks - dropped * grid.wave_blocks);
  });
  Measurement measurement = Measurement::of(copy);
  if (dropped == 0 || !pace) return measurement;

  const auto instructions = [](std::span<const exec::Work> some) {
    return static_cast<double>(std::max<u64>(mean_of(some).instructions, 1));
  };
  const double waves = static_cast<double>(dropped) * instructions(works.last(dropped)) /
                       instructions(works.subspan(pace->first + 1, pace->waves));
  extrapolate(measurement, *pace, waves,
              static_cast<double>(blocks) / static_cast<double>(copy.blocks_to_run));
  // The first waves leave DRAM less to do than the steady ones.
  for (const Counter* counter : enrolled<Counter>()) {
    if (!counter->name.starts_with("dram.")) continue;
    const u64 steady = counts[pace->first + pace->waves][*counter] - counts[pace->first][*counter];
    measurement.counts[*counter] =
        copy.counts[*counter] + std::llround(static_cast<double>(steady) * waves / pace->waves);
  }
  return measurement;
}

// Each round ends with the stores of its tiles, so those show how far the kernel has come.
Measurement Experiment::time_rounds(const exec::Grid& grid, const HostJob& job,
                                    exec::Footprint::Keeper keeper) {
  static const Counter& kStores = Counter::named("l2.write_sectors");
  const double rounds = job.rounds();
  const u32 dropped = rounds < kFewestWaves ? 0 : static_cast<u32>(rounds) - kTimedRounds;
  exec::Launch launch = grid.launch;
  job.drop_rounds(launch.arguments.data(), dropped);
  exec::Grid copy(std::move(launch), config_);
  copy.skips_products = true;
  Progress stored;
  run(copy, grid, std::move(keeper), [&] {
    if (dropped != 0)
      stored.add(gpu_.now(), static_cast<double>(gpu_.counts_so_far(copy)[kStores]));
  });
  Measurement measurement = Measurement::of(copy);
  if (dropped == 0) return measurement;
  stored.add(std::max(copy.end, gpu_.now()), static_cast<double>(copy.counts[kStores]));
  const double timed = rounds - dropped;
  extrapolate(measurement, Pace::of(stored, stored.amount() / timed, 0, 1), dropped,
              rounds / timed);
  return measurement;
}

}  // namespace warpsim::sampling
