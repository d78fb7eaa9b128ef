#include "device/device.h"

#include "base/output_file.h"
#include "config/gpu.h"
#include "config/plugins.h"
#include "device/mixed_engine.h"
#include "exec/functional/functional_engine.h"
#include "timing/engine/gpu.h"

namespace warpsim::device {

Device::Device(u32 index, config::Config config, const config::Settings& settings,
               AddressSpace& memory, Workers& workers)
    : copy_engines_free(config[gpu::kCopyEngines]),
      index_(index),
      config_(std::move(config)),
      settings_(settings),
      frequency_(config_),
      memory_(memory),
      workers_(workers) {}

exec::Engine& Device::engine() {
  if (engine_) return *engine_;
  const auto functional = [this] {
    return std::make_unique<exec::FunctionalEngine>(config_, memory_.pages(), workers_);
  };
  if (settings_.functional) return *(engine_ = functional());
  try {
    engine_ = std::make_unique<timing::Gpu>(
        config_, memory_.pages(), workers_,
        timing::Gpu::Options{.cold_caches = settings_.cold_caches,
                             .simd = exec::choose_simd(settings_.simd)});
  } catch (...) {
    // A policy or a probe has refused to start, which is a wrong setting like any other.
    end_failed_run(config::current_error().what());
  }
  if (settings_.timed_launches.is_set())
    engine_ = std::make_unique<MixedEngine>(functional(), std::move(engine_));
  return *engine_;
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
  return {config_, memory_, index_, exec::choose_simd(settings_.simd), shared};
}

void Device::unload(const void* key) {
  for (const std::shared_ptr<Context>& context : contexts_) context->unload(key);
  modules_.erase(key);
}

void Device::note_write(u64 address, u64 bytes) {
  const u64 physical = memory_.pages().translate_page(address);
  if (physical != 0) engine().host_wrote(physical, bytes);
}

}  // namespace warpsim::device
