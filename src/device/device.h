// One simulated GPU: its config, its engine and its contexts.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "base/workers.h"
#include "config/clocks.h"
#include "config/settings.h"
#include "device/context.h"
#include "device/energy_meter.h"
#include "exec/engine.h"

namespace warpsim::device {

class Device {
 public:
  Device(u32 index, config::Config config, const config::Settings& settings, AddressSpace& memory,
         Workers& workers);
  Device(const Device&) = delete;

  [[nodiscard]] u32 index() const { return index_; }
  [[nodiscard]] const config::Config& config() const { return config_; }
  [[nodiscard]] const gpu::Clocks& clocks() const { return clocks_; }
  [[nodiscard]] const exec::Frequency& frequency() const { return frequency_; }
  exec::Frequency& frequency() { return frequency_; }
  [[nodiscard]] bool is_functional() const { return settings_.functional; }
  // Null in functional mode, which has no energy.
  EnergyMeter* energy_meter();
  [[nodiscard]] const AddressSpace& memory() const { return memory_; }
  [[nodiscard]] exec::Simd simd() const { return exec::choose_simd(settings_.simd); }
  exec::Engine& engine();
  // Each launch is timed as a profiler times it, as if the GPU had been idle before.
  [[nodiscard]] bool isolates_launches() const { return settings_.cold_caches; }
  // Only the cycle model can start a kernel beside the one before it in its stream. A capture needs
  // the results of that one.
  [[nodiscard]] bool starts_kernels_early() const {
    return !isolates_launches() && !settings_.functional && settings_.capture_folder.empty();
  }
  Workers& workers() { return workers_; }

  std::shared_ptr<Context> create_context();
  // Its work must have ended. With the last one, the device is reset.
  void destroy(const std::shared_ptr<Context>& context);
  [[nodiscard]] const std::vector<std::shared_ptr<Context>>& contexts() const { return contexts_; }
  // For clients that have no contexts of their own.
  Context& common_context();

  // Where each context puts the module that `key` stands for.
  Module::Home home_of(const void* key);
  // From all contexts.
  void unload(const void* key);
  // The most threads that a block of this kernel can have.
  [[nodiscard]] u32 most_threads(const exec::Kernel& kernel) const;

  // A copy or a fill has written this range.
  void note_write(u64 address, u64 bytes);

  // It ends all work, in every context, until the device is reset.
  std::optional<Error> fault;
  // All new work follows it.
  std::shared_ptr<const Command> gate;
  std::vector<Time> copy_engines_free;

 private:
  const u32 index_;
  const config::Config config_;
  const config::Settings& settings_;
  const gpu::Clocks clocks_;
  exec::Frequency frequency_;
  AddressSpace& memory_;
  Workers& workers_;

  std::unique_ptr<exec::Engine> engine_;
  std::optional<EnergyMeter> energy_meter_;
  std::vector<std::shared_ptr<Context>> contexts_;
  std::shared_ptr<Context> common_context_;
  std::map<const void*, Module::Shared> modules_;
  u32 modules_loaded_ = 0;
};

}  // namespace warpsim::device
