#include "device/device.h"

#include "base/output_file.h"
#include "config/gpu.h"
#include "config/plugins.h"
#include "exec/functional/functional_engine.h"
#include "sampling/mixed_engine.h"
#include "timing/engine/gpu.h"

namespace warpsim::device {
namespace {

// Of the chunk that starts at `address`. The host's own memory may begin within it.
sampling::Sharing sharing_of(const AddressSpace& memory, u64 address) {
  const u64 physical = memory.pages().translate_page(address);
  if (physical != 0 && !memory.pages().is_host(physical)) return sampling::Sharing::kNobody;
  // All allocations in a whole page are of one kind.
  constexpr u64 kPage = exec::PageTable::kPageBytes;
  const Allocation* allocation = memory.find(address);
  if (allocation == nullptr) {
    const std::vector<const Allocation*> near = memory.overlapping(address / kPage * kPage, kPage);
    if (!near.empty()) allocation = near[0];
  }
  return physical != 0 && allocation != nullptr && allocation->kind == MemoryKind::kManaged
             ? sampling::Sharing::kHostBetweenKernels
             : sampling::Sharing::kHostAtAnyTime;
}

}  // namespace

Device::Device(u32 index, config::Config config, const config::Settings& settings,
               AddressSpace& memory, Workers& workers)
    : copy_engines_free(config[gpu::kCopyEngines]),
      index_(index),
      config_(std::move(config)),
      settings_(settings),
      clocks_(config_),
      frequency_(config_),
      memory_(memory),
      workers_(workers) {}

exec::Engine& Device::engine() {
  if (engine_) return *engine_;
  const exec::PageTable& pages = memory_.pages_of(index_);
  if (settings_.functional)
    return *(engine_ = std::make_unique<exec::FunctionalEngine>(config_, pages, workers_));
  const timing::Gpu::Options timing{
      .cold_caches = settings_.cold_caches,
      .simd = simd(),
      .frequency = &frequency_,
      .attachment = {memory_.fabric, static_cast<links::Node>(index_)}};
  try {
    if (settings_.samples || settings_.timed_launches.is_set()) {
      engine_ = std::make_unique<sampling::MixedEngine>(
          config_, pages, workers_,
          sampling::MixedEngine::Options{timing, settings_.samples,
                                         std::bind_front(sharing_of, std::cref(memory_))});
    } else {
      engine_ = std::make_unique<timing::Gpu>(config_, pages, workers_, timing);
    }
  } catch (...) {
    // A policy or a probe has refused to start, which is a wrong setting like any other.
    end_failed_run(config::current_error().what());
  }
  return *engine_;
}

EnergyMeter* Device::energy_meter() {
  if (settings_.functional) return nullptr;
  return energy_meter_ ? &*energy_meter_ : &energy_meter_.emplace(config_);
}

std::shared_ptr<Context> Device::create_context() {
  return contexts_.emplace_back(std::make_shared<Context>(*this, memory_));
}

void Device::destroy(const std::shared_ptr<Context>& context) {
  context->release_memory();
  std::erase(contexts_, context);
  if (contexts_.size() > (common_context_ ? 1 : 0)) return;
  engine_.reset();
  fault.reset();
  if (common_context_) return;
  modules_.clear();
  memory_.release_all(index_);
}

Context& Device::common_context() {
  if (!common_context_) common_context_ = create_context();
  return *common_context_;
}

Module::Home Device::home_of(const void* key) {
  Module::Shared& shared = modules_[key];
  if (shared.number == 0) shared.number = ++modules_loaded_;
  return {config_, memory_, index_, simd(), shared};
}

void Device::unload(const void* key) {
  for (const std::shared_ptr<Context>& context : contexts_) context->unload(key);
  modules_.erase(key);
}

void Device::note_write(u64 address, u64 bytes) {
  const u64 physical = memory_.pages().translate_page(address);
  const Allocation* allocation = memory_.find(address);
  if (physical != 0 && allocation != nullptr &&
      (!allocation->is_tied() || allocation->device == index_))
    engine().host_wrote(physical, bytes);
}

}  // namespace warpsim::device
