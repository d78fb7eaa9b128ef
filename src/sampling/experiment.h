// A timed run on the side, of a copy of a launch, which is undone afterwards. Since its results are
// not needed, it can stop once the waves are steady.
#pragma once

#include "sampling/behaviour.h"
#include "sampling/measurement.h"
#include "sampling/steady_state.h"

namespace warpsim::sampling {

class Experiment {
 public:
  Experiment(const config::Config& config, timing::Gpu& gpu, double tolerance);

  // Whether a launch is long enough that stopping early could pay for a second run.
  [[nodiscard]] static bool suits(const exec::Survey& trial);

  // In both, memory must be as it was before the launch, and stays so. They throw its fault.
  Measurement time_waves(const exec::Grid& grid, const exec::Survey& trial,
                         const Behaviour& behaviour, exec::Footprint::Keeper keeper);
  Measurement time_rounds(const exec::Grid& grid, const HostJob& job,
                          exec::Footprint::Keeper keeper);

 private:
  // Calls `look` every few hundred cycles.
  void run(exec::Grid& copy, const exec::Grid& original, exec::Footprint::Keeper keeper,
           const std::function<void()>& look);
  [[nodiscard]] u32 first_settled_wave(const Behaviour& behaviour, u64 waves,
                                       double cycles_of_wave) const;

  const config::Config& config_;
  timing::Gpu& gpu_;
  const double tolerance_;
  exec::Survey survey_;
};

}  // namespace warpsim::sampling
