// Tells the user what happened: a kernel's own output, its summary and its statistics.
#pragma once

#include <memory>
#include <vector>

#include "config/settings.h"
#include "exec/engine.h"
#include "report/statistics.h"

namespace warpsim::report {

class Reporter {
 public:
  struct Unfinished {
    exec::Grid& grid;
    Place place;
  };

  // Throws Status::kBadSetting if the statistics file cannot be written.
  Reporter(const config::Settings& settings, const std::vector<config::Config>& devices);
  ~Reporter();

  // Gives a timed grid a profile if the statistics or an observer will use one.
  void kernel_starts(exec::Grid& grid, bool observer_needs_profile);
  void kernel_goes_on(const exec::Grid& grid);
  void kernel_ended(exec::Grid& grid, const Place& place);
  void run_ended();
  // As on hardware, what kernels print appears when the host next waits for them.
  void flush_output();

  // How far an engine may run before check_limits(); kNever if the run has no limits.
  [[nodiscard]] Cycle next_check(Cycle now) const;
  // At a limit, reports what the engine's grids have done and ends the process with status 1.
  // `account` gives each of them its duration and its energy.
  void check_limits(const exec::Engine& engine, const std::vector<Unfinished>& grids,
                    const std::function<void(exec::Grid&)>& account);

 private:
  struct State;

  void announce(const exec::Grid& grid, const config::Config& config);
  void report(const exec::Grid& grid, const Place& place, Statistics::Ending ending);

  const std::unique_ptr<State> state_;
};

}  // namespace warpsim::report
