#include "nvml/call.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "common/attributes.h"
#include "config/gpu.h"
#include "config/plugins.h"
#include "config/reader.h"

namespace warpsim::nvml {
namespace {

// Devices that only describe themselves. Programs ask NVML so as not to start CUDA before they
// fork, so it must not start the simulator either.
struct Machine {
  Machine() {
    config::load_plugins(settings.plugins);
    for (const config::Config& config : config::read_gpus(settings.gpus, settings.overrides)) {
      for (u32 i = 0; i < config[gpu::kCount]; ++i)
        devices.emplace_back(devices.size(), config, settings, no_memory, no_workers);
    }
  }

  const config::Settings settings = config::Settings::from_environment();
  device::AddressSpace no_memory{{}};
  Workers no_workers{1};
  std::deque<Device> devices;
};

}  // namespace

std::mutex mutex;
u32 users = 0;

std::deque<Device>& devices() {
  static auto* const machine = new Machine;
  return machine->devices;
}

std::string uuid_text(const Device& device) {
  const cudaUUID_t uuid = cuda::uuid_of(device);
  const std::span bytes(reinterpret_cast<const u8*>(uuid.bytes), sizeof uuid.bytes);
  const auto part = [&](u32 start, u32 size) { return fmt::join(bytes.subspan(start, size), ""); };
  return fmt::format("GPU-{:02x}-{:02x}-{:02x}-{:02x}-{:02x}", part(0, 4), part(4, 2), part(6, 2),
                     part(8, 2), part(10, 6));
}

void if_in_use(const Device& device, const std::function<void(device::System&, Device&)>& use) {
  device::System* const system = device::System::if_started();
  if (system == nullptr) return;
  const device::Scheduler::Lock lock(system->scheduler());
  for (u32 i = 0; i < system->device_count(); ++i) {
    if (uuid_text(system->device(i)) == uuid_text(device)) use(*system, system->device(i));
  }
}

}  // namespace warpsim::nvml
