// NVML's list of devices, and that it agrees with CUDA's. Not every toolkit has NVML's header.
#include <dlfcn.h>

#include "../support.h"

template <class... Args>
int call(const char* name, Args... args) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  return reinterpret_cast<int (*)(Args...)>(dlsym(library, name))(args...);
}

#define TRY(name, ...) std::printf("%s(%s): %d\n", #name, #__VA_ARGS__, call(#name, ##__VA_ARGS__))
#define VALUE(...) std::printf("%s = %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

struct Memory {
  unsigned long long total, free, used;
};

struct MemoryWithReserved {
  unsigned version;
  unsigned long long total, reserved, free, used;
};

struct Pci {
  char short_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char id[32];
};

int main() {
  unsigned number = 0;
  int major = 0;
  int minor = 0;
  void* device = nullptr;
  void* found = nullptr;
  char text[96];
  TRY(nvmlDeviceGetCount_v2, &number);
  TRY(nvmlShutdown);
  TRY(nvmlInit_v2);
  TRY(nvmlInitWithFlags, 0);
  TRY(nvmlShutdown);
  TRY(nvmlDeviceGetCount_v2, &number);
  VALUE(number);
  TRY(nvmlDeviceGetCount_v2, nullptr);
  TRY(nvmlDeviceGetHandleByIndex_v2, number, &device);
  TRY(nvmlDeviceGetHandleByIndex_v2, 0, &device);
  TRY(nvmlDeviceGetName, device, text, 4);
  TRY(nvmlDeviceGetName, nullptr, text, 96);
  TRY(nvmlDeviceGetName, device, nullptr, 96);
  TRY(nvmlDeviceGetName, device, text, 96);
  std::puts(text);
  TRY(nvmlDeviceGetCudaComputeCapability, device, &major, &minor);
  VALUE(major * 10 + minor);
  for (const char* name :
       {"nvmlDeviceGetIndex", "nvmlDeviceGetArchitecture", "nvmlDeviceGetNumGpuCores",
        "nvmlDeviceGetMemoryBusWidth", "nvmlDeviceGetComputeMode", "nvmlDeviceIsMigDeviceHandle"}) {
    const int status = call(name, device, &number);
    std::printf("%s: %d, %u\n", name, status, number);
  }
  for (const int clock : {0, 1, 2, 9}) {
    number = 0;
    const int status = call("nvmlDeviceGetMaxClockInfo", device, clock, &number);
    std::printf("clock %d: %d, %u MHz\n", clock, status, number);
  }
  TRY(nvmlDeviceGetMigMode, device, &major, &minor);
  VALUE(major);
  TRY(nvmlDeviceGetEccMode, device, &major, &minor);
  VALUE(major);
  TRY(nvmlSystemGetDriverVersion, text, 2);
  TRY(nvmlSystemGetDriverVersion, text, 80);
  TRY(nvmlSystemGetCudaDriverVersion_v2, &major);
  VALUE(major >= 13000);

  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  TRY(nvmlDeviceGetUUID, device, text, 96);
  char start[16];
  const auto* bytes = reinterpret_cast<unsigned char*>(properties.uuid.bytes);
  std::sprintf(start, "GPU-%02x%02x%02x%02x-", bytes[0], bytes[1], bytes[2], bytes[3]);
  VALUE(std::strlen(text));
  VALUE(std::strncmp(text, start, 13));
  TRY(nvmlDeviceGetHandleByUUID, text, &found);
  VALUE(found == device);
  TRY(nvmlDeviceGetHandleByUUID, "GPU-00000000-0000-0000-0000-00000000dead", &found);
  Pci pci{};
  TRY(nvmlDeviceGetPciInfo_v3, device, &pci);
  VALUE(pci.bus == properties.pciBusID && pci.domain == properties.pciDomainID);
  VALUE(std::strlen(pci.id));
  VALUE(pci.device_id & 0xffff);
  CHECK(cudaDeviceGetPCIBusId(text, sizeof text, 0));
  TRY(nvmlDeviceGetHandleByPciBusId_v2, text, &found);
  TRY(nvmlDeviceGetHandleByPciBusId_v2, pci.id, &found);
  TRY(nvmlDeviceGetHandleByPciBusId_v2, "ffff:ff:1f.0", &found);

  Memory memory{};
  MemoryWithReserved detailed{};
  TRY(nvmlDeviceGetMemoryInfo, device, nullptr);
  TRY(nvmlDeviceGetMemoryInfo, device, &memory);
  VALUE(memory.total == memory.free + memory.used);
  TRY(nvmlDeviceGetMemoryInfo_v2, device, &detailed);
  detailed.version = sizeof detailed | 2 << 24;
  TRY(nvmlDeviceGetMemoryInfo_v2, device, &detailed);
  VALUE(detailed.total - detailed.reserved == properties.totalGlobalMem);
  void* data = nullptr;
  CHECK(cudaMalloc(&data, size_t{8} << 30));
  TRY(nvmlDeviceGetMemoryInfo, device, &memory);
  VALUE(memory.used >= size_t{8} << 30);
  TRY(nvmlShutdown);
  TRY(nvmlDeviceGetName, device, text, 96);

  const auto error_text = reinterpret_cast<const char* (*)(int)>(
      dlsym(dlopen("libnvidia-ml.so.1", RTLD_NOW), "nvmlErrorString"));
  for (const int code : {0, 1, 2, 3, 6, 7, 25, 999, 1234}) std::puts(error_text(code));
}
