// How to run, as opposed to what to simulate. `warpsim run` turns its flags into these variables.
#pragma once

#include <string>
#include <vector>

#include "base/types.h"
#include "config/launch_filter.h"

namespace warpsim::config {

class Config;

struct Settings {
  std::vector<std::string> gpus;       // WARPSIM_GPU
  std::vector<std::string> overrides;  // WARPSIM_SET
  bool functional = false;             // WARPSIM_FUNCTIONAL, else PTX_SIM_MODE_FUNC
  bool samples = false;                // WARPSIM_SAMPLE
  bool cold_caches = false;            // WARPSIM_COLD_CACHES
  bool quiet = false;                  // WARPSIM_QUIET
  u32 threads = 0;                     // WARPSIM_THREADS; 0 if unset
  std::string statistics_file;         // WARPSIM_STATS
  std::string simd;                    // WARPSIM_SIMD; empty for the best that the host has

  bool gpgpusim_stats = false;  // WARPSIM_GPGPUSIM_STATS

  bool shows_every_launch = false;  // WARPSIM_EVERY_LAUNCH

  // WARPSIM_OBSERVE and WARPSIM_SANITIZE, "trace" with a file, and "debugger" with a folder.
  std::vector<std::string> observers{};
  std::string trace_file{};       // WARPSIM_TRACE
  std::string debugger_folder{};  // WARPSIM_DEBUGGER, through which `warpsim debug` is reached

  std::string capture_folder{};        // WARPSIM_CAPTURE
  std::vector<std::string> plugins{};  // WARPSIM_PLUGIN

  // WARPSIM_TIME_KERNELS, WARPSIM_TIME_LAUNCHES, WARPSIM_TIME_RANGES and
  // WARPSIM_PROFILE_FROM_START.
  LaunchFilter timed_launches{};

  [[nodiscard]] bool observes(std::string_view name) const;

  // Throws an Error that names a malformed variable.
  static Settings from_environment();
  // Adds what the config's `simulation` section asks for, unless a variable says otherwise.
  [[nodiscard]] Settings with(const Config& config) const;
  // Overrides that do what the variables of that section's keys do.
  static std::vector<std::string> simulation_overrides();
};

}  // namespace warpsim::config
