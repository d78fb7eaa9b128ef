// NVML, as far as programs use it to list devices and memory.
#include <fmt/format.h>

#include <cstdio>

#include "base/text.h"
#include "common/attributes.h"
#include "common/bus_id.h"
#include "config/gpu.h"
#include "nvml/call.h"

namespace warpsim::nvml {
namespace {

// The first release of NVIDIA's driver for CUDA 13.0.
constexpr std::string_view kDriverVersion = "580.65.06";
constexpr u32 kNvidiaVendor = 0x10DE;

void output_text(char* buffer, u32 size, std::string_view text) {
  require(buffer != nullptr);
  require(text.size() < size, Result::kInsufficientSize);
  buffer[text.copy(buffer, size)] = '\0';
}

Pci pci_of(const Device& device) {
  Pci pci{.bus = static_cast<u32>(cuda::attribute_of(device, cudaDevAttrPciBusId)),
          .device_and_vendor = kNvidiaVendor};
  output_text(pci.short_id, sizeof pci.short_id, cuda::pci_bus_id_of(device));
  output_text(pci.id, sizeof pci.id, "0000" + cuda::pci_bus_id_of(device));
  return pci;
}

// Each process has GPUs of its own, so only this one's allocations count.
Memory memory_of(const Device& device) {
  const u64 total = device.config()[gpu::kDramSize].count;
  u64 free = total;
  if_in_use(device, [&](device::System& system, const Device& running) {
    free = system.memory().free_bytes(running.index());
  });
  return {total, free, total - free};
}

u32 megahertz_of(const Device& device, Clock clock) {
  require(clock <= Clock::kMemory,
          static_cast<u32>(clock) == 3 ? Result::kNotSupported : Result::kInvalidArgument);
  return static_cast<u32>(
      device.config()[clock == Clock::kMemory ? gpu::kDramClock : gpu::kSmClock]);
}

// NVML's number for the generation.
u32 generation_of(const Device& device) {
  constexpr std::pair<u32, u32> kFirstArchitectures[] = {{100, 10}, {90, 9}, {89, 8},
                                                         {80, 7},   {75, 6}, {70, 5}};
  for (const auto& [first, generation] : kFirstArchitectures) {
    if (gpu::architecture(device.config()) >= first) return generation;
  }
  return UINT32_MAX;
}

}  // namespace

extern "C" {

Result nvmlInit_v2() {
  return call(
      [] {
        devices();
        ++users;
      },
      false);
}

Result nvmlInitWithFlags(u32 /*flags*/) { return nvmlInit_v2(); }

Result nvmlShutdown() {
  return call([] { --users; });
}

const char* nvmlErrorString(Result result) {
  switch (result) {
    case Result::kSuccess:
      return "Success";
    case Result::kUninitialised:
      return "Uninitialized";
    case Result::kInvalidArgument:
      return "Invalid Argument";
    case Result::kNotSupported:
      return "Not Supported";
    case Result::kNotFound:
      return "Not Found";
    case Result::kInsufficientSize:
      return "Insufficient Size";
    case Result::kFunctionNotFound:
      return "Function Not Found";
    case Result::kVersionMismatch:
      return "Argument version mismatch";
    default:
      return "Unknown Error";
  }
}

Result nvmlSystemGetDriverVersion(char* text, u32 size) {
  return call([=] { output_text(text, size, kDriverVersion); });
}

Result nvmlSystemGetNVMLVersion(char* text, u32 size) {
  return call([=] { output_text(text, size, fmt::format("13.{}", kDriverVersion)); }, false);
}

Result nvmlSystemGetCudaDriverVersion_v2(int* version) {
  return call([=] { output(version) = CUDART_VERSION; }, false);
}

Result nvmlDeviceGetCount_v2(u32* count) {
  return call([=] { output(count) = devices().size(); });
}

Result nvmlDeviceGetHandleByIndex_v2(u32 index, const Device** handle) {
  return call([=] {
    require(index < devices().size());
    output(handle) = &devices()[index];
  });
}

Result nvmlDeviceGetHandleByUUID(const char* uuid, const Device** handle) {
  return call([=] {
    require(uuid != nullptr);
    output(handle) =
        find([=](const Device& device) { return lowercase(uuid_text(device)) == lowercase(uuid); },
             Result::kNotFound);
  });
}

Result nvmlDeviceGetHandleByPciBusId_v2(const char* id, const Device** handle) {
  return call([=] {
    const std::optional<BusId> place = BusId::parse(id != nullptr ? id : "");
    require(place.has_value());
    output(handle) = find(
        [=](const Device& device) {
          return (place->domain | place->slot) == 0 && pci_of(device).bus == place->bus;
        },
        Result::kNotFound);
  });
}

Result nvmlDeviceGetName(const Device* handle, char* text, u32 size) {
  return about(handle,
               [=](const Device& device) { output_text(text, size, device.config()[gpu::kName]); });
}

Result nvmlDeviceGetUUID(const Device* handle, char* text, u32 size) {
  return about(handle, [=](const Device& device) { output_text(text, size, uuid_text(device)); });
}

Result nvmlDeviceGetIndex(const Device* handle, u32* index) {
  return answer(handle, index, [](const Device& device) { return device.index(); });
}

Result nvmlDeviceGetMinorNumber(const Device* handle, u32* number) {
  return nvmlDeviceGetIndex(handle, number);
}

Result nvmlDeviceGetPciInfo_v3(const Device* handle, Pci* pci) {
  return answer(handle, pci, pci_of);
}

Result nvmlDeviceGetMemoryInfo(const Device* handle, Memory* memory) {
  return answer(handle, memory, memory_of);
}

// A config gives the memory that CUDA can use, so none is reserved.
Result nvmlDeviceGetMemoryInfo_v2(const Device* handle, DetailedMemory* detailed) {
  return about(handle, [=](const Device& device) {
    require(output(detailed).version == (sizeof(DetailedMemory) | 2 << 24),
            Result::kFunctionNotFound);
    const Memory memory = memory_of(device);
    *detailed = {detailed->version, memory.total, 0, memory.free, memory.used};
  });
}

Result nvmlDeviceGetMemoryBusWidth(const Device* handle, u32* bits) {
  return answer(handle, bits,
                [](const Device& device) { return device.config()[gpu::kDramBusBits]; });
}

Result nvmlDeviceGetCudaComputeCapability(const Device* handle, int* major, int* minor) {
  return about(handle, [=](const Device& device) {
    output(major) = cuda::attribute_of(device, cudaDevAttrComputeCapabilityMajor);
    output(minor) = cuda::attribute_of(device, cudaDevAttrComputeCapabilityMinor);
  });
}

Result nvmlDeviceGetArchitecture(const Device* handle, u32* generation) {
  return answer(handle, generation, generation_of);
}

// Its lanes for single precision: 64 to an SM until compute capability 8.0, then 128.
Result nvmlDeviceGetNumGpuCores(const Device* handle, u32* cores) {
  return answer(handle, cores, [](const Device& device) {
    return device.config()[gpu::kSms] * (gpu::architecture(device.config()) <= 80 ? 64 : 128);
  });
}

Result nvmlDeviceGetMaxClockInfo(const Device* handle, Clock clock, u32* megahertz) {
  return about(handle,
               [=](const Device& device) { output(megahertz) = megahertz_of(device, clock); });
}

// A real card does not report the short dips for its tensor cores either.
Result nvmlDeviceGetClockInfo(const Device* handle, Clock clock, u32* megahertz) {
  return nvmlDeviceGetMaxClockInfo(handle, clock, megahertz);
}

Result nvmlDeviceGetComputeMode(const Device* handle, int* mode) {
  return answer(handle, mode, [](const Device& device) {
    return cuda::attribute_of(device, cudaDevAttrComputeMode);
  });
}

Result nvmlDeviceGetEccMode(const Device* handle, int* current, int* pending) {
  return about(handle, [=](const Device& device) {
    output(current) = output(pending) = cuda::attribute_of(device, cudaDevAttrEccEnabled);
  });
}

// A simulated GPU is never partitioned.
Result nvmlDeviceGetMigMode(const Device* handle, u32* current, u32* pending) {
  return about(handle, [=](const Device&) { output(current) = output(pending) = 0; });
}

Result nvmlDeviceIsMigDeviceHandle(const Device* handle, u32* is_partition) {
  return about(handle, [=](const Device&) { output(is_partition) = 0; });
}

}  // extern "C"
}  // namespace warpsim::nvml
