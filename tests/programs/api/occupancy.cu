// How the split between L1 and shared memory limits occupancy, and the limits that kernels fix.
#include <cooperative_groups.h>

#include "../support.h"

// Counts the blocks that are on one SM at a time.
__global__ void crowd(int* present, int* most) {
  if (threadIdx.x != 0) return;
  unsigned sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  atomicMax(most, atomicAdd(present + sm, 1) + 1);
#pragma unroll 1
  for (int naps = 0; naps < 100; ++naps) __nanosleep(1000);
  atomicSub(present + sm, 1);
}

__global__ void is_cooperative(int* out) { *out = cooperative_groups::this_grid().is_valid(); }
__global__ void prints(int number) {
  if (number != 0) printf("%d", number);
}
__global__ void allocates(void** out) {
  if (out != nullptr) *out = malloc(4);
}

int *present, *answer;
constexpr int kShared = 20000;

void show(const std::string& setting, const cudaLaunchAttribute* attribute = nullptr) {
  std::printf("%s:", setting.c_str());
  for (const int bytes : {0, 1000, 7168, kShared, 48000}) {
    int blocks = -1;
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, crowd, 64, bytes));
    std::printf(" %d", blocks);
  }
  size_t room = 0;
  const cudaError_t status = cudaOccupancyAvailableDynamicSMemPerBlock(&room, crowd, 6, 64);
  cudaGetLastError();
  *answer = 0;
  cudaLaunchConfig_t how{2000,
                         64,
                         kShared,
                         nullptr,
                         const_cast<cudaLaunchAttribute*>(attribute),
                         attribute != nullptr ? 1U : 0U};
  CHECK(cudaLaunchKernelEx(&how, crowd, present, answer));
  finish();
  std::printf("; room for six %zu (%d); together %d\n", room, status, *answer);
}

void show_limits(const char* when) {
  std::printf("%s: printf %d, ", when, cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 16 << 20));
  std::printf("heap %d, ", cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  std::printf("stack %d\n", cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  cudaGetLastError();
}

int main() {
  CHECK(cudaMalloc(&present, 4096));
  CHECK(cudaMemset(present, 0, 4096));
  answer = shared_array<int>(1);
  for (const int percent : {0, 1, 10, 14, 15, 30, 44, 60, 75, 90, 100, -1}) {
    CHECK(cudaFuncSetAttribute(crowd, cudaFuncAttributePreferredSharedMemoryCarveout, percent));
    show("carve-out " + std::to_string(percent));
  }
  cudaLaunchAttribute attribute{cudaLaunchAttributePreferredSharedMemoryCarveout};
  attribute.val.sharedMemCarveout = 25;
  show("carve-out 25 for one launch", &attribute);
  for (const int preference : {1, 2, 3, 0}) {
    CHECK(cudaDeviceSetCacheConfig(cudaFuncCache(preference)));
    show("device's cache config " + std::to_string(preference));
  }
  CHECK(cudaDeviceSetCacheConfig(cudaFuncCachePreferEqual));
  for (const int preference : {1, 0, 3, 2}) {
    CHECK(cudaFuncSetCacheConfig(crowd, cudaFuncCache(preference)));
    show("kernel's cache config " + std::to_string(preference));
  }
  CHECK(cudaFuncSetAttribute(crowd, cudaFuncAttributePreferredSharedMemoryCarveout, 75));
  show("carve-out 75 after a cache config");
  CHECK(cudaFuncSetCacheConfig(crowd, cudaFuncCachePreferL1));
  show("a cache config after carve-out 75");

  void* arguments[] = {&answer};
  is_cooperative<<<2, 32>>>(answer);
  finish();
  std::printf("a plain launch has a valid grid: %d\n", *answer);
  CHECK(cudaLaunchCooperativeKernel(is_cooperative, 2, 32, arguments));
  finish();
  std::printf("a cooperative one: %d\n", *answer);
  for (cudaStream_t stream : {cudaStreamLegacy, cudaStreamPerThread}) {
    is_cooperative<<<2, 32, 0, stream>>>(answer);
    finish();
    std::printf("a plain one after it, in stream %p: %d\n", stream, *answer);
  }

  show_limits("before any service");
  prints<<<1, 1>>>(0);
  show_limits("after a kernel with printf");
  allocates<<<1, 1>>>(nullptr);
  show_limits("after a kernel with malloc");
}
