// NVML's power and energy. They follow the program's simulated time, as events do.
#include <cmath>
#include <span>

#include "nvml/call.h"

namespace warpsim::nvml {
namespace {

using namespace std::chrono_literals;

// A real H100 averages over a second, and its sensor is read fifty times in that.
constexpr Time kMeanSpan = 1s;
constexpr Time kPresentSpan = 20ms;

// In thousandths of what `read(meter, now)` gives. Each reading takes the host a moment, so that a
// loop which waits for the counter to move comes to an end.
template <class Read>
u64 reading_of(const Device& device, Read read) {
  if (device.is_functional()) {
    log::error_once("NVML has no power or energy in functional mode");
    throw Result::kNotSupported;
  }
  std::optional<double> value;
  if_in_use(device, [&](device::System& system, Device& running) {
    system.scheduler().poll(nullptr);
    value = read(*running.energy_meter(), system.scheduler().now());
  });
  return std::llround(1000 * (value ? *value : read(device::EnergyMeter(device.config()), Time{})));
}

u64 millijoules_of(const Device& device) {
  return reading_of(device, std::mem_fn(&device::EnergyMeter::joules_at));
}

u32 milliwatts_of(const Device& device, Time span) {
  return reading_of(device, [=](const device::EnergyMeter& meter, Time now) {
    return meter.watts_at(now, span);
  });
}

u32 limit_of(const Device& device) { return std::llround(1000 * device.config()[power::kLimit]); }

u64 value_of(const Field& field, const Device& device) {
  using enum Field::Id;
  require(field.scope == 0, Result::kNotSupported);
  if (field.id == kEnergy) return millijoules_of(device);
  if (field.id == kMeanPower) return milliwatts_of(device, kMeanSpan);
  if (field.id == kPresentPower) return milliwatts_of(device, kPresentSpan);
  require(field.id >= kLeastLimit && field.id <= kPresentLimit, Result::kNotSupported);
  return limit_of(device);
}

}  // namespace

extern "C" {

Result nvmlDeviceGetTotalEnergyConsumption(const Device* handle, u64* millijoules) {
  return answer(handle, millijoules, millijoules_of);
}

Result nvmlDeviceGetPowerUsage(const Device* handle, u32* milliwatts) {
  return answer(handle, milliwatts,
                [](const Device& device) { return milliwatts_of(device, kMeanSpan); });
}

Result nvmlDeviceGetEnforcedPowerLimit(const Device* handle, u32* milliwatts) {
  return answer(handle, milliwatts, limit_of);
}

Result nvmlDeviceGetPowerManagementLimit(const Device* handle, u32* milliwatts) {
  return answer(handle, milliwatts, limit_of);
}

Result nvmlDeviceGetPowerManagementDefaultLimit(const Device* handle, u32* milliwatts) {
  return answer(handle, milliwatts, limit_of);
}

// The limit cannot be changed.
Result nvmlDeviceGetPowerManagementLimitConstraints(const Device* handle, u32* least,
                                                    u32* greatest) {
  return about(handle,
               [=](const Device& device) { output(least) = output(greatest) = limit_of(device); });
}

Result nvmlDeviceGetPowerManagementMode(const Device* handle, u32* is_enabled) {
  return answer(handle, is_enabled, [](const Device&) { return 1U; });
}

// Each field has a result of its own.
Result nvmlDeviceGetFieldValues(const Device* handle, int count, Field* fields) {
  return about(handle, [=](const Device& device) {
    require(count > 0);
    for (Field& field : std::span(&output(fields), count)) {
      field.microseconds_since_1970 = std::chrono::system_clock::now().time_since_epoch() / 1us;
      field.latency = 0;
      field.type =
          field.id == Field::Id::kEnergy ? Field::Type::kUnsignedLongLong : Field::Type::kUnsigned;
      try {
        field.value = value_of(field, device);
        field.result = Result::kSuccess;
      } catch (Result result) {
        field.result = result;
      }
    }
  });
}

}  // extern "C"
}  // namespace warpsim::nvml
