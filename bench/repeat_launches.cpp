// Preloaded into a program, this repeats each launch back to back and prints "steady NS": the time
// from one launch to the next. It works on a real GPU too, where REPEATS should be large.
//
// With MEASURE_POWER set it goes on for a second, and adds the board's watts to the line. With
// ZERO_INPUTS set, all that the program copies to the GPU becomes zeros.
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "../calibrate/energy_counter.h"

// The function of this name that the program would have called.
#define NEXT(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

template <class Launch>
double nanoseconds_of(Launch launch, cudaStream_t stream) {
  const char* const given = std::getenv("REPEATS");
  const long repeats = given != nullptr ? std::strtol(given, nullptr, 10) : 2;
  const auto event_after = [&](long launches) {
    for (long i = 0; i < launches; ++i) launch();
    cudaEvent_t event = nullptr;
    cudaEventCreate(&event);
    cudaEventRecord(event, stream);
    return event;
  };
  // Both spans hold one launch and one event more than is timed, which their difference lacks.
  const cudaEvent_t events[] = {event_after(repeats), event_after(1), event_after(1 + repeats)};
  float shorter = 0;
  float longer = 0;
  cudaEventSynchronize(events[2]);
  cudaEventElapsedTime(&shorter, events[0], events[1]);
  cudaEventElapsedTime(&longer, events[1], events[2]);
  for (cudaEvent_t event : events) cudaEventDestroy(event);
  return 1e6 * (longer - shorter) / static_cast<double>(repeats);
}

template <class Launch>
cudaError_t repeat(Launch launch, cudaStream_t stream) {
  cudaError_t status = cudaSuccess;
  double nanoseconds = 0;
  const auto time = [&] { nanoseconds = nanoseconds_of([&] { status = launch(); }, stream); };
  if (std::getenv("MEASURE_POWER") == nullptr) {
    time();
    std::printf("steady %.0f\n", nanoseconds);
    return status;
  }
  std::array<char, 32> bus_id{};
  cudaDeviceGetPCIBusId(bus_id.data(), bus_id.size(), 0);
  const double watts = EnergyCounter(bus_id.data()).watts_during(time);
  std::printf("steady %.0f %.1f\n", nanoseconds, watts);
  return status;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block,
                                          void** arguments, size_t shared, cudaStream_t stream) {
  static const auto kNext = NEXT(__cudaLaunchKernel);
  return repeat([&] { return kNext(kernel, grid, block, arguments, shared, stream); }, stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* func, void** args) {
  static const auto kNext = NEXT(cudaLaunchKernelExC);
  return repeat([&] { return kNext(config, func, args); }, config->stream);
}

cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  if (kind == cudaMemcpyHostToDevice && std::getenv("ZERO_INPUTS") != nullptr)
    return cudaMemset(dst, 0, count);
  return NEXT(cudaMemcpy)(dst, src, count, kind);
}
