// Prints what differs in the runtimes of CUDA 12 and 11: runtime_older SONAME PROPERTIES_FUNCTION
#include "../support.h"
#include "older_runtime.h"

__global__ void empty() {}

int main(int, char** arguments) {
  soname = arguments[1];
  int version = 0;
  call("cudaRuntimeGetVersion", &version);
  std::vector<int> words(300, 7);
  call(arguments[2], words.data(), 0);
  size_t written = words.size();
  while (words[written - 1] == 7) --written;
  // The offsets of clockRate, multiProcessorCount and reservedSharedMemPerBlock.
  std::printf("%d: %zu bytes, %d %d %d;", version, written * 4, words[348 / 4], words[388 / 4],
              words[720 / 4]);
  std::printf(" %d", call("cudaMemPrefetchAsync", shared_array<int>(1), size_t{4}, cudaCpuDeviceId,
                          cudaStreamLegacy));
  std::printf(" %d", call("cudaLaunchKernel", empty, dim3(0), dim3(1), nullptr, size_t{0},
                          cudaStreamLegacy));
  std::printf(" %d\n", call("cudaThreadSynchronize"));
}
