// Preloaded into a program, this repeats each <<<>>> launch back to back and prints "steady NS":
// the time from one launch to the next. It works on a real GPU too, where REPEATS should be large.
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block,
                                          void** arguments, size_t shared, cudaStream_t stream) {
  const auto launch =
      reinterpret_cast<decltype(&__cudaLaunchKernel)>(dlsym(RTLD_NEXT, "__cudaLaunchKernel"));
  const char* const given = std::getenv("REPEATS");
  const long repeats = given != nullptr ? std::strtol(given, nullptr, 10) : 2;
  cudaError_t status = cudaSuccess;
  const auto event_after = [&](long launches) {
    for (long i = 0; i < launches; ++i)
      status = launch(kernel, grid, block, arguments, shared, stream);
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
  std::printf("steady %.0f\n", 1e6 * (longer - shorter) / static_cast<double>(repeats));
  return status;
}
