#include "device/device.h"

#include "config/gpu.h"
#include "device/mixed_engine.h"
#include "exec/functional_engine.h"
#include "timing/gpu.h"

namespace warpsim::device {

Device::Device(u32 index, config::Config config, const config::Settings& settings,
               AddressSpace& memory, Workers& workers)
    : default_stream(std::make_shared<Stream>(Stream{*this})),
      copy_engines_free(config[gpu::kCopyEngines]),
      index_(index),
      config_(std::move(config)),
      settings_(settings),
      frequency_(config_),
      memory_(memory),
      workers_(workers),
      context_(Context{{memory, index}}) {}

exec::Engine& Device::engine() {
  std::unique_ptr<exec::Engine>& engine = context_->engine;
  if (engine) return *engine;
  const auto functional = [this] {
    return std::make_unique<exec::FunctionalEngine>(config_, memory_.pages(), workers_);
  };
  if (settings_.functional) return *(engine = functional());
  engine = std::make_unique<timing::Gpu>(config_, memory_.pages(), workers_,
                                         timing::Gpu::Options{settings_.cold_caches});
  if (settings_.timed_launches.is_set())
    engine = std::make_unique<MixedEngine>(functional(), std::move(engine));
  return *engine;
}

Module& Device::module(const void* key, ManagedVariables& managed,
                       const std::function<Code()>& load) {
  std::map<const void*, Module>& modules = context_->modules;
  if (const auto found = modules.find(key); found != modules.end()) return found->second;
  const Module::Home home{config_, memory_, index_, exec::choose_simd(settings_.simd)};
  return modules.try_emplace(key, load(), home, managed).first->second;
}

void Device::unload(const void* key) {
  if (const auto module = context_->modules.extract(key)) module.mapped().unload();
}

void Device::note_write(u64 address, u64 bytes) {
  const u64 physical = memory_.pages().translate_page(address);
  if (physical != 0) engine().host_wrote(physical, bytes);
}

void Device::reset() {
  context_.emplace(Context{{memory_, index_}});
  memory_.release_all(index_);
}

}  // namespace warpsim::device
