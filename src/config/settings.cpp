#include "config/settings.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "config/config.h"

namespace warpsim::config {
namespace {

constexpr u32 kMostThreads = 4096;

const Option<bool> kFunctional{"simulation.functional", "false", "Results only, no timing"};
const Option<bool> kSample{"simulation.sample", "false",
                           "Times as little as it must, and estimates the rest"};
const Option<bool> kColdCaches{"simulation.cold_caches", "false",
                               "Flushes the caches before each kernel"};
const Option<bool> kGpgpusimStats{"simulation.gpgpusim_stats", "false",
                                  "Prints GPGPU-Sim's statistics lines on standard output"};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<bool> switch_variable(const char* name) {
  const std::string text = trimmed(variable(name));
  if (text.empty()) return std::nullopt;
  const std::optional<bool> value = parse_switch(text);
  if (!value) fail(Status::kBadSetting, "{} must be 1 or 0, not '{}'", name, text);
  return value;
}

// The settings that a config file can also give.
struct Mode {
  bool Settings::*setting;
  const Option<bool>& key;
  const char* name;
  const char* gpgpusim_name = nullptr;

  [[nodiscard]] std::optional<bool> from_variables() const {
    const std::optional<bool> ours = switch_variable(name);
    return ours || gpgpusim_name == nullptr ? ours : switch_variable(gpgpusim_name);
  }
};
const Mode kModes[] = {
    {&Settings::functional, kFunctional, "WARPSIM_FUNCTIONAL", "PTX_SIM_MODE_FUNC"},
    {&Settings::samples, kSample, "WARPSIM_SAMPLE"},
    {&Settings::cold_caches, kColdCaches, "WARPSIM_COLD_CACHES"},
    {&Settings::gpgpusim_stats, kGpgpusimStats, "WARPSIM_GPGPUSIM_STATS"}};

u32 thread_count() {
  const std::string text = trimmed(variable("WARPSIM_THREADS"));
  if (text.empty()) return 0;
  const u32 count = parse_number<u32>(text).value_or(0);
  if (count < 1 || count > kMostThreads) {
    fail(Status::kBadSetting,
         "--threads (WARPSIM_THREADS) must be a whole number from 1 to {}, not '{}'", kMostThreads,
         text);
  }
  return count;
}

bool profiles_from_start() {
  const std::string text = trimmed(variable("WARPSIM_PROFILE_FROM_START"));
  const std::optional<bool> value = text.empty() ? true : parse_switch(text);
  if (!value) {
    fail(Status::kBadSetting,
         "--profile-from-start (WARPSIM_PROFILE_FROM_START) takes on or off, not '{}'", text);
  }
  return *value;
}

void read_observers(Settings& settings) {
  std::vector<std::string> names = split(variable("WARPSIM_SANITIZE"), ',');
  for (const std::string& name : names) {
    if (name != "memory" && name != "race") {
      fail(Status::kBadSetting,
           "--sanitize (WARPSIM_SANITIZE) takes memory, race or memory,race, not '{}'", name);
    }
  }
  if (!names.empty()) names.emplace_back("host_access");
  settings.debugger_folder = variable("WARPSIM_DEBUGGER");
  // It must know of an event before a sanitizer can report that.
  if (!settings.debugger_folder.empty()) names.emplace(names.begin(), "debugger");
  std::ranges::copy(split(variable("WARPSIM_OBSERVE"), ','), std::back_inserter(names));
  settings.trace_file = variable("WARPSIM_TRACE");
  if (!settings.trace_file.empty()) names.emplace_back("trace");
  for (const std::string& name : names) {
    if (!settings.observes(name)) settings.observers.push_back(name);
  }
}

}  // namespace

Settings Settings::from_environment() {
  Settings settings{.gpus = split(variable("WARPSIM_GPU"), ','),
                    .overrides = split(variable("WARPSIM_SET"), ';'),
                    .quiet = switch_variable("WARPSIM_QUIET").value_or(false),
                    .threads = thread_count(),
                    .statistics_file = variable("WARPSIM_STATS"),
                    .simd = lowercase(variable("WARPSIM_SIMD"))};
  for (const Mode& mode : kModes) settings.*mode.setting = mode.from_variables().value_or(false);
  settings.shows_every_launch = switch_variable("WARPSIM_EVERY_LAUNCH").value_or(false);
  settings.plugins = split(variable("WARPSIM_PLUGIN"), ':');
  settings.capture_folder = variable("WARPSIM_CAPTURE");
  read_observers(settings);
  settings.timed_launches = {variable("WARPSIM_TIME_KERNELS"),
                             trimmed(variable("WARPSIM_TIME_LAUNCHES")),
                             variable("WARPSIM_TIME_RANGES"), profiles_from_start()};
  return settings;
}

bool Settings::observes(std::string_view name) const {
  return std::ranges::count(observers, name) != 0;
}

Settings Settings::with(const Config& config) const {
  Settings settings = *this;
  for (const Mode& mode : kModes) {
    if (config[mode.key] && !mode.from_variables()) settings.*mode.setting = true;
  }
  return settings;
}

std::vector<std::string> Settings::simulation_overrides() {
  std::vector<std::string> overrides;
  for (const Mode& mode : kModes) {
    if (const std::optional<bool> value = mode.from_variables())
      overrides.push_back(fmt::format("{}={}", mode.key.name, *value));
  }
  return overrides;
}

}  // namespace warpsim::config
