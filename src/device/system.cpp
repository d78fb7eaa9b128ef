#include "device/system.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/log.h"
#include "base/output_file.h"
#include "config/gpu.h"
#include "config/plugins.h"
#include "config/reader.h"
#include "device/bypass.h"
#include "device/capturer.h"
#include "device/observers.h"
#include "links/fabric.h"
#include "lower/lower.h"
#include "report/limits.h"

namespace warpsim::device {
namespace {

std::atomic<System*> started_system;
pid_t starting_process;

// One for each device.
std::vector<config::Config> read_devices(const config::Settings& settings) {
  config::load_plugins(settings.plugins);
  exec::choose_simd(settings.simd);
  std::vector<std::string> overrides = settings.overrides;
  if (settings.observes("memory") || settings.observes("race"))
    std::ranges::copy(lower::overrides_that_keep_accesses(), std::back_inserter(overrides));
  if (settings.observes("memory")) overrides.emplace_back("lower.shared_gap=128");
  if (settings.observes("debugger")) {
    overrides.emplace_back("lower.symbols=true");
    if (settings.functional) overrides.emplace_back("lower.as_written=true");
  }
  std::vector<config::Config> configs;
  for (const config::Config& config : config::read_gpus(settings.gpus, overrides)) {
    configs.insert(configs.end(), config[gpu::kCount], config);
  }
  return configs;
}

std::vector<u64> capacities_of(const std::vector<config::Config>& configs) {
  std::vector<u64> capacities;
  capacities.reserve(configs.size());
  for (const config::Config& config : configs) capacities.push_back(config[gpu::kDramSize].count);
  return capacities;
}

u32 thread_count(const config::Settings& settings, const observe::Observer* observer) {
  if (observer != nullptr && !observer->allows_threads) return 1;
  return settings.threads != 0 ? settings.threads : usable_cores();
}

bool can_sample(const config::Settings& settings, const config::Config& config,
                const observe::Observer* observer) {
  const char* obstacle = nullptr;
  if (observer != nullptr && (observer->watches_execution || observer->watches_issues))
    obstacle = "with the sanitizer, or another observer that must see each instruction once";
  if (report::Limits(config).is_any_set())
    obstacle = "with a limit, which may stop a kernel midway";
  if (!settings.capture_folder.empty())
    obstacle = "with --capture, which saves and times each launch";
  if (settings.functional) obstacle = "in functional mode";
  if (obstacle != nullptr) log::warning_once(fmt::format("--sample has no effect {}", obstacle));
  return obstacle == nullptr;
}

// The APIs' libraries depend on this one, so they have already waited for their kernels.
[[gnu::destructor]] void hear_verdict() {
  System* const system = System::if_started();
  if (system == nullptr) return;
  system->reporter().run_ended();
  system->launch_policy().warn_if_none_was_chosen();
  if ((system->observer() == nullptr || system->observer()->on_exit()) && !has_run_failed()) return;
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

System::System(const config::Settings& settings) : System(settings, read_devices(settings)) {}

System::System(const config::Settings& settings, const std::vector<config::Config>& configs)
    : settings_(settings.with(configs[0])),
      fabric_(std::make_unique<links::Fabric>(
          configs, [this](links::Node gpu) { return memory_.free_bytes(gpu); })),
      memory_(capacities_of(configs), fabric_.get()),
      observer_(observe::make_observer({settings_, configs[0], memory_, *order_})),
      launch_policy_(settings_),
      capturer_(settings_.capture_folder.empty()
                    ? nullptr
                    : std::make_unique<Capturer>(settings_.capture_folder)),
      reporter_(settings_, configs),
      workers_(thread_count(settings_, observer_.get())),
      scheduler_(configs[0], memory_, launch_policy_, reporter_, order_, observer_.get(),
                 capturer_.get()) {
  if (settings_.samples) settings_.samples = can_sample(settings_, configs[0], observer_.get());
  memory_.observer = observer_.get();
  memory_.keeps_apart = settings_.observes("memory");
  // A profiler brings managed memory to the GPU before it times a launch.
  memory_.follows_managed = !settings_.functional && !settings_.cold_caches;
  memory_.hides_faults = !settings_.functional && settings_.cold_caches;
  for (const config::Config& config : configs)
    devices_.emplace_back(devices_.size(), config, settings_, memory_, workers_);
}

System::~System() = default;

System& System::of_process() {
  // Never destroyed: static destructors may still call the API.
  static System* const system = [] {
    try {
      note_simulator_reached();
      starting_process = getpid();
      return started_system = new System(config::Settings::from_environment());
    } catch (const Error& error) {
      end_failed_run(error.what());
    }
  }();
  return *system;
}

System* System::if_started() {
  System* const system = started_system;
  return system != nullptr && starting_process == getpid() ? system : nullptr;
}

Device& System::device(s64 index) {
  if (index < 0 || index >= device_count())
    fail(Status::kInvalidDevice, "there is no device {}", index);
  return devices_[index];
}

void System::wait_for_all() {
  for (Device& device : devices_) scheduler_.wait(scheduler_.end_of(device));
}

}  // namespace warpsim::device
