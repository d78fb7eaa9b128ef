// The board's power, from NVML's energy counter. bench/repeat_launches.cpp uses it too.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <thread>

class EnergyCounter {
 public:
  // NVML comes with the driver, but its header does not.
  explicit EnergyCounter(const char* bus_id) : nvml_(dlopen("libnvidia-ml.so.1", RTLD_NOW)) {
    unsigned long long millijoules = 0;
    exists_ = nvml_ != nullptr && call("nvmlInit_v2") &&
              call("nvmlDeviceGetHandleByPciBusId_v2", bus_id, &gpu_) && read(millijoules);
  }

  [[nodiscard]] bool exists() const { return exists_; }

  [[nodiscard]] double limit_watts() const {
    unsigned milliwatts = 0;
    call("nvmlDeviceGetEnforcedPowerLimit", gpu_, &milliwatts);
    return milliwatts / 1000.0;
  }

  // The mean power while `work` is called over and over, once the chip has warmed up. The counter
  // moves about ten times a second, so this is taken between two of its steps.
  template <class Work>
  [[nodiscard]] double watts_during(Work work) const {
    using namespace std::chrono_literals;
    std::atomic<bool> is_done = false;
    double watts = 0;
    std::thread meter([&] {
      std::this_thread::sleep_for(400ms);
      const Step first = next_step();
      std::this_thread::sleep_for(650ms);
      const Step last = next_step();
      watts = static_cast<double>(last.millijoules - first.millijoules) /
              std::chrono::duration<double, std::milli>(last.at - first.at).count();
      is_done = true;
    });
    while (!is_done) work();
    meter.join();
    return watts;
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Step {
    unsigned long long millijoules = 0;
    Clock::time_point at;
  };

  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(nvml_, name));
    return function != nullptr && function(arguments...) == 0;
  }
  bool read(unsigned long long& millijoules) const {
    return call("nvmlDeviceGetTotalEnergyConsumption", gpu_, &millijoules);
  }

  // A counter that stands still for a second gives no step, and so no power.
  [[nodiscard]] Step next_step() const {
    Step step;
    read(step.millijoules);
    const Clock::time_point deadline = Clock::now() + std::chrono::seconds(1);
    for (const unsigned long long before = step.millijoules;
         step.millijoules == before && step.at < deadline; step.at = Clock::now()) {
      std::this_thread::sleep_for(std::chrono::microseconds(500));
      read(step.millijoules);
    }
    return step;
  }

  void* nvml_;
  void* gpu_ = nullptr;
  bool exists_ = false;
};
