#include "device/context.h"

#include <cstring>

#include "config/gpu.h"
#include "device/device.h"

namespace warpsim::device {

Context::Context(Device& device, AddressSpace& memory)
    : device(device),
      default_stream(std::make_shared<Stream>(Stream{device, this})),
      heap(memory, device.index()),
      launch_pool(memory, device.index()),
      memory_(memory) {}

Module& Context::module(const void* key, ManagedVariables& managed,
                        const std::function<Code()>& load) {
  if (const auto found = modules_.find(key); found != modules_.end()) return found->second;
  Code code = load();
  return modules_.try_emplace(key, std::move(code), device.home_of(key), managed).first->second;
}

void Context::unload(const void* key) {
  if (const auto module = modules_.extract(key)) module.mapped().unload();
}

void Context::release_memory() {
  while (!modules_.empty()) unload(modules_.begin()->first);
  heap.release_all();
  launch_pool.buffers.release_all();
  if (workspaces_ != 0) memory_.release(std::exchange(workspaces_, 0));
}

// An H200 starts with three tenths of the most, which is five eighths of L2.
u64 Context::persisting_bytes() const {
  const config::Config& config = device.config();
  if (gpu::architecture(config) < 80) return 0;
  return persisting_l2_bytes.value_or(config[gpu::kL2Size].count / 8 * 5 * 3 / 10);
}

u32 Context::carve_out_of(const Module::Function& function) const {
  const Module::Settings& own = *function.settings;
  if (own.carve_out >= 0) return own.carve_out;
  const CachePreference preference =
      own.cache_preference != CachePreference::kNone ? own.cache_preference : cache_preference;
  return preference == CachePreference::kL1 ? 0 : preference == CachePreference::kEqual ? 50 : 100;
}

// Cooperative groups keep a size and a barrier there. A barrier ends as it can start again, so a
// workspace can be used over and over.
u64 Context::workspace() {
  constexpr u64 kBytes = 128;
  constexpr u64 kCount = 2048;  // more than can be queued
  if (workspaces_ == 0) {
    workspaces_ = memory_.allocate(
        {.bytes = kBytes * kCount, .kind = MemoryKind::kInternal, .device = device.index()});
    std::memset(exec::host_pointer(workspaces_), 0, kBytes * kCount);
  }
  return workspaces_ + cooperative_launches_++ % kCount * kBytes;
}

}  // namespace warpsim::device
