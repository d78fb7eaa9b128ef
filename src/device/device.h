// One simulated GPU: its config, its engine, and the state that a reset clears.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "base/workers.h"
#include "config/settings.h"
#include "device/heap.h"
#include "device/launch.h"
#include "device/module.h"
#include "device/stream.h"
#include "exec/engine.h"

namespace warpsim::device {

class Device {
 public:
  Device(u32 index, config::Config config, const config::Settings& settings, AddressSpace& memory,
         Workers& workers);
  Device(const Device&) = delete;

  [[nodiscard]] u32 index() const { return index_; }
  [[nodiscard]] const config::Config& config() const { return config_; }
  [[nodiscard]] const exec::Frequency& frequency() const { return frequency_; }
  [[nodiscard]] const AddressSpace& memory() const { return memory_; }
  exec::Engine& engine();
  Workers& workers() { return workers_; }

  // The module that `key` stands for; `load` is called the first time.
  Module& module(const void* key, ManagedVariables& managed, const std::function<Code()>& load);
  void unload(const void* key);

  // Throws if the GPU would refuse the launch. `arguments` points to each parameter's value.
  std::unique_ptr<exec::Grid> prepare(const Module::Function& function, const LaunchShape& shape,
                                      void* const* arguments);
  // The most threads that a block of this kernel can have.
  [[nodiscard]] u32 most_threads(const exec::Kernel& kernel) const;

  // A copy or a fill has written this range.
  void note_write(u64 address, u64 bytes);

  // The device must be idle.
  void reset();

  // All below is cleared by a reset.
  struct Context {
    Heap heap;
    u32 stack_bytes = 1024;
    u64 printf_bytes = 8650752;
    u32 cache_preference = 0;  // the API's; the model does not follow it
                               // Limits that are kept, and that the model does not follow either.
    u64 pending_launches = 2048;
    u64 l2_fetch_bytes = 64;
    std::optional<u64> persisting_l2_bytes{};
    std::optional<Error> fault{};
    std::set<u32> peers{};
    std::map<const void*, Module> modules{};
    std::unique_ptr<exec::Engine> engine{};
    u64 workspaces = 0;
  };
  Context& context() { return *context_; }

  const std::shared_ptr<Stream> default_stream;
  std::vector<Time> copy_engines_free;

 private:
  void check(const Module::Function& function, const LaunchShape& shape) const;
  u64 workspace();

  const u32 index_;
  const config::Config config_;
  const config::Settings& settings_;
  const exec::Frequency frequency_;
  AddressSpace& memory_;
  Workers& workers_;
  std::optional<Context> context_;
  u64 cooperative_launches_ = 0;
};

}  // namespace warpsim::device
