// What each context of a device has to itself, and who keeps the primary one alive.
#include <cuda.h>

#include "../support.h"

#define SHOW_CODE(call) std::printf("%s: %d\n", #call, static_cast<int>(call))

__device__ int tally;
__global__ void add(int amount) { tally += amount; }
__global__ void stage(int* out) {
  extern __shared__ int room[];
  room[0] = 1;
  *out = room[0];
}
__global__ void linger(volatile int* gate) {
  for (int naps = 0; naps < 100 && gate[0] == 0; ++naps) __nanosleep(1000000);
  gate[1] = gate[0];
}

int read_tally() {
  int value = -1;
  CHECK(cudaMemcpyFromSymbol(&value, tally, sizeof value));
  return value;
}

int is_primary_active() {
  unsigned flags;
  int is_active = -1;
  cuDevicePrimaryCtxGetState(0, &flags, &is_active);
  return is_active;
}

void primary() {
  CUcontext context;
  cuDevicePrimaryCtxRetain(&context, 0);
  SHOW_CODE(cuDevicePrimaryCtxRelease(0));
  std::printf("active, if only the driver used it: %d\n", is_primary_active());

  // Retained before the runtime's first use, and then after it.
  for (int round = 0; round < 2; ++round) {
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    add<<<1, 1>>>(5);
    SHOW_CODE(cuDevicePrimaryCtxRelease(0));
    std::printf("active: %d, ", is_primary_active());
    std::printf("tally: %d\n", read_tally());
  }

  CHECK(cudaDeviceReset());
  std::printf("active after a reset: %d\n", is_primary_active());
  add<<<1, 1>>>(1);
  cuDevicePrimaryCtxRetain(&context, 0);
  SHOW_CODE(cuDevicePrimaryCtxRelease(0));
  std::printf("active: %d, ", is_primary_active());
  std::printf("tally: %d\n", read_tally());
}

void describe(const char* name) {
  size_t stack, heap, fifo;
  cudaFuncCache cache;
  cudaFuncAttributes attributes;
  CHECK(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
  CHECK(cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize));
  CHECK(cudaDeviceGetLimit(&fifo, cudaLimitPrintfFifoSize));
  CHECK(cudaDeviceGetCacheConfig(&cache));
  CHECK(cudaFuncGetAttributes(&attributes, stage));
  std::printf("%s: tally %d, stack %zu, heap %zu, printf %zu, cache %d, dynamic shared %d\n", name,
              read_tally(), stack, heap, fifo, cache, attributes.maxDynamicSharedSizeBytes);
}

int main() {
  cuInit(0);
  primary();

  CUcontext first, second;
  cuCtxCreate(&first, nullptr, 0, 0);
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  CHECK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 16 << 20));
  CHECK(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared));
  CHECK(cudaFuncSetAttribute(stage, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
  add<<<1, 1>>>(7);
  describe("first");
  cuCtxCreate(&second, nullptr, 0, 0);
  describe("second");
  cudaStream_t stream;
  cudaEvent_t event;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaEventCreate(&event));
  int* memory;
  CHECK(cudaMalloc(&memory, 4));

  volatile int* gate;
  CHECK(cudaHostAlloc(&gate, 8, cudaHostAllocPortable));
  gate[0] = gate[1] = 0;
  cuCtxSetCurrent(first);
  linger<<<1, 1>>>(gate);
  cuCtxSetCurrent(second);
  SHOW(cudaStreamQuery(nullptr));
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaDeviceSynchronize());
  gate[0] = 1;
  cuCtxSetCurrent(first);
  finish();
  std::printf("one context waited for the other: %d\n", gate[1] == 0);

  add<<<1, 1, 0, stream>>>(1);
  SHOW(cudaGetLastError());
  SHOW(cudaEventRecord(event, nullptr));
  SHOW(cudaStreamWaitEvent(nullptr, event));
  cudaGetLastError();

  SHOW_CODE(cuCtxDestroy(second));
  describe("first, alone");
  SHOW(cudaDeviceReset());
  cuCtxSetCurrent(first);
  describe("first, after a reset of the primary");
}
