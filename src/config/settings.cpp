#include "config/settings.h"

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "config/option.h"

namespace warpsim::config {
namespace {

constexpr u32 kMostThreads = 4096;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool switch_variable(const char* name) {
  const std::string text = trimmed(variable(name));
  if (text.empty()) return false;
  const std::optional<bool> value = parse_switch(text);
  if (!value) fail(Status::kBadSetting, "{} must be 1 or 0, not '{}'", name, text);
  return *value;
}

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

}  // namespace

Settings Settings::from_environment() {
  for (const char* name :
       {"WARPSIM_TIME_KERNELS", "WARPSIM_TIME_LAUNCHES", "WARPSIM_SANITIZE", "WARPSIM_TRACE"}) {
    if (!variable(name).empty()) fail(Status::kBadSetting, "{} is not supported", name);
  }
  return {.gpus = split(variable("WARPSIM_GPU"), ','),
          .overrides = split(variable("WARPSIM_SET"), ';'),
          .functional = switch_variable("WARPSIM_FUNCTIONAL"),
          .cold_caches = switch_variable("WARPSIM_COLD_CACHES"),
          .quiet = switch_variable("WARPSIM_QUIET"),
          .threads = thread_count(),
          .statistics_file = variable("WARPSIM_STATS"),
          .simd = lowercase(variable("WARPSIM_SIMD"))};
}

}  // namespace warpsim::config
