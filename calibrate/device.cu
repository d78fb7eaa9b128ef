// What the APIs report of the GPU, as config keys.
#include <dlfcn.h>

#include "measure.h"

void measure_all() {
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  const auto print = [](const char* key, auto value) {
    std::printf("%s  %s\n", key, std::to_string(value).c_str());
  };
  print("simulated", dlopen("libwarpsim.so", RTLD_LAZY | RTLD_NOLOAD) != nullptr);
  std::printf("device.name  %s\n", device.name);
  std::printf("device.compute_capability  %d.%d\n", device.major, device.minor);
  std::printf("device.ecc  %s\n", device.ECCEnabled != 0 ? "true" : "false");
  print("device.copy_engines", device.asyncEngineCount);
  print("sm.count", device.multiProcessorCount);
  print("sm.clock_mhz", attribute(cudaDevAttrClockRate) / 1000);
  print("sm.max_threads", device.maxThreadsPerMultiProcessor);
  print("sm.max_blocks", device.maxBlocksPerMultiProcessor);
  print("sm.registers", device.regsPerMultiprocessor);
  print("shared.size", device.sharedMemPerMultiprocessor);
  print("shared.reserved", device.reservedSharedMemPerBlock);
  print("l2.size", device.l2CacheSize);
  print("dram.size", device.totalGlobalMem);
  print("dram.clock_mhz", attribute(cudaDevAttrMemoryClockRate) / 1000);
  print("dram.bus_bits", device.memoryBusWidth);
}
