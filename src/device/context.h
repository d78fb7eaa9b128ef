// What one client of a device has to itself: its modules, its default stream and its limits.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "device/heap.h"
#include "device/launch.h"
#include "device/launch_pool.h"
#include "device/module.h"
#include "device/stream.h"

namespace warpsim::device {

class Context {
 public:
  Context(Device& device, AddressSpace& memory);
  Context(const Context&) = delete;

  // The module that `key` stands for; `load` is called the first time.
  Module& module(const void* key, ManagedVariables& managed, const std::function<Code()>& load);
  void unload(const void* key);
  // Frees the memory of its modules and its heap. Its work must have ended.
  void release_memory();

  // Throws if the GPU would refuse the launch. `arguments` points to each parameter's value.
  std::unique_ptr<exec::Grid> prepare(const Module::Function& function, const LaunchShape& shape,
                                      void* const* arguments);
  // The percentage of an SM's shared memory that the kernel asks to have.
  [[nodiscard]] u32 carve_out_of(const Module::Function& function) const;

  Device& device;
  const std::shared_ptr<Stream> default_stream;
  Heap heap;
  LaunchPool launch_pool;
  u32 stack_bytes = 1024;
  u64 printf_bytes = 8650752;
  CachePreference cache_preference = CachePreference::kNone;
  // Once a kernel with these has been launched, the sizes of their buffers are fixed.
  bool has_printed = false;
  bool has_used_heap = false;
  // The part of L2 that is set aside for lines that persist.
  [[nodiscard]] u64 persisting_bytes() const;
  std::optional<u64> persisting_l2_bytes{};
  u32 persistence_resets = 0;
  // It is kept, and the model does not follow it.
  u64 l2_fetch_bytes = 64;
  std::set<u32> peers{};

 private:
  u64 workspace();

  AddressSpace& memory_;
  std::map<const void*, Module> modules_;
  u64 workspaces_ = 0;
  u64 cooperative_launches_ = 0;
};

}  // namespace warpsim::device
