// What the runtime's calls do, and the errors that they give.
#include <atomic>
#include <thread>

#include "../support.h"

__device__ int counter = 7;
__constant__ float coefficients[4];

__global__ void add(int* value, int amount) { atomicAdd(value, amount); }
__global__ void triple(int* value) { *value *= 3; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void wait_for_host(volatile int* flag) {
  while (flag[0] == 0) {
  }
  flag[1] = 1;
}

__global__ void uses_shared(int* out) {
  __shared__ int values[1000];
  values[threadIdx.x] = threadIdx.x;
  __syncthreads();
  *out = values[*out];
}

__global__ void __maxnreg__(128) uses_registers(volatile float* out) {
  float values[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) values[i] = out[i * 32];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 100; ++i) out[i * 32] = values[i] * values[99 - i];
}

#define SHOW_LAUNCH(...) SHOW(((__VA_ARGS__), cudaGetLastError()))

void launches() {
  int* value = shared_array<int>(1);
  SHOW_LAUNCH(add<<<0, 1>>>(value, 1));
  SHOW_LAUNCH(add<<<1, 1025>>>(value, 1));
  SHOW_LAUNCH(add<<<1, dim3(1, 1, 65)>>>(value, 1));
  SHOW_LAUNCH(add<<<1, dim3(64, 32)>>>(value, 1));
  SHOW_LAUNCH(add<<<dim3(1, 65536), 1>>>(value, 1));
  SHOW_LAUNCH(add<<<1, 1, 49153>>>(value, 1));
  SHOW_LAUNCH(bounded<<<1, 65>>>());
  SHOW_LAUNCH(uses_registers<<<1, 1024>>>(nullptr));
  SHOW(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 232449));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 232448));
  SHOW_LAUNCH(add<<<1, 1, 232448>>>(value, 1));
  SHOW(cudaLaunchKernel(static_cast<const void*>(nullptr), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchKernel(static_cast<const void*>(value), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchCooperativeKernel(bounded, 100000, 64, nullptr));

  cudaFuncAttributes attributes;
  for (const void* kernel :
       {reinterpret_cast<const void*>(uses_shared), reinterpret_cast<const void*>(uses_registers),
        reinterpret_cast<const void*>(bounded)}) {
    CHECK(cudaFuncGetAttributes(&attributes, kernel));
    std::printf("shared %zu, dynamic %d, constant %zu, threads %d, versions %d %d, blocks",
                attributes.sharedSizeBytes, attributes.maxDynamicSharedSizeBytes,
                attributes.constSizeBytes, attributes.maxThreadsPerBlock, attributes.ptxVersion,
                attributes.binaryVersion);
    for (const int threads : {32, 96, 1024}) {
      for (const size_t shared : {0, 30000}) {
        int blocks = 0;
        CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared));
        std::printf(" %d", blocks);
      }
    }
    std::printf("\n");
  }
}

void memory() {
  char* device = nullptr;
  char host[64] = "0123456789abcdefghij";
  SHOW(cudaMalloc(&device, size_t{1} << 42));
  SHOW(cudaMalloc(nullptr, 8));
  SHOW(cudaMalloc(&device, 0));
  SHOW(cudaMalloc(&device, 1000));
  SHOW(cudaMemcpy(device + 990, host, 64, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host, 8, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, host + 32, 8, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, host, 8, static_cast<cudaMemcpyKind>(9)));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(host, 0, 8));
  SHOW(cudaMemset(device, '.', 1001));
  SHOW(cudaMemset(device, '.', 1000));
  SHOW(cudaMemcpy2D(device, 4, host, 8, 5, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(device, 8, host, 5, 3, 3, cudaMemcpyHostToDevice));
  SHOW(cudaMemset2D(device + 4, 8, '#', 2, 2));
  SHOW(cudaMemcpy(host, device, 24, cudaMemcpyDefault));
  std::printf("%s\n", host);
  SHOW(cudaFree(device + 8));
  SHOW(cudaFree(host));
  SHOW(cudaFreeHost(device));

  char* pinned = nullptr;
  std::vector<int> own(1024, 1);
  CHECK(cudaMallocHost(&pinned, 100));
  SHOW(cudaHostUnregister(own.data()));
  SHOW(cudaHostRegister(own.data(), 4096, cudaHostRegisterMapped));
  SHOW(cudaHostRegister(own.data(), 4096, cudaHostRegisterMapped));
  add<<<1, 4>>>(&own[1000], 10);
  CHECK(cudaDeviceSynchronize());
  for (const void* pointer :
       std::initializer_list<void*>{device + 5, pinned, own.data(), shared_array<int>(1), host}) {
    cudaPointerAttributes attributes;
    CHECK(cudaPointerGetAttributes(&attributes, pointer));
    std::printf("type %d, device %d, pointers %d %d\n", attributes.type, attributes.device,
                attributes.devicePointer == pointer, attributes.hostPointer == pointer);
  }
  SHOW(cudaHostUnregister(own.data()));
  SHOW(cudaFree(device));
  SHOW(cudaFree(device));
  SHOW(cudaFreeHost(pinned));

  int value = 0;
  SHOW(cudaMemcpyFromSymbol(&value, counter, 4));
  SHOW(cudaMemcpyToSymbol(coefficients, host, 16, 4));
  SHOW(cudaMemcpyToSymbol(value, host, 4));
  SHOW(cudaMemcpyToSymbol(counter, host, 4, 0, cudaMemcpyDeviceToHost));
  std::printf("%d %d\n", value, own[1000]);
}

void streams_and_events() {
  cudaStream_t first, second;
  cudaEvent_t start, stop, untimed;
  CHECK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithPriority(&second, cudaStreamDefault, -100));
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  CHECK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  float milliseconds = 0;
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventElapsedTime(&milliseconds, start, stop));

  int* flag = nullptr;
  CHECK(cudaMallocHost(&flag, 16));
  flag[0] = flag[1] = flag[2] = 0;
  triple<<<1, 1>>>(&flag[2]);  // loading a kernel later would wait for the one that spins
  CHECK(cudaEventRecord(start, first));
  wait_for_host<<<1, 1, 0, first>>>(flag);
  add<<<1, 1, 0, first>>>(&flag[2], 5);
  CHECK(cudaEventRecord(untimed, first));
  CHECK(cudaStreamWaitEvent(second, untimed));
  triple<<<1, 1, 0, second>>>(&flag[2]);
  CHECK(cudaLaunchHostFunc(
      second, [](void* value) { ++*static_cast<int*>(value); }, &flag[2]));
  triple<<<1, 1>>>(&flag[2]);
  CHECK(cudaEventRecord(stop));
  SHOW(cudaStreamQuery(first));
  SHOW(cudaEventElapsedTime(&milliseconds, start, stop));
  *static_cast<volatile int*>(flag) = 1;
  while (cudaEventQuery(stop) == cudaErrorNotReady)
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  SHOW(cudaEventElapsedTime(&milliseconds, start, untimed));
  SHOW(cudaEventElapsedTime(&milliseconds, start, stop));
  int priority = 0;
  CHECK(cudaStreamGetPriority(second, &priority));
  std::printf("value %d, time %s, priority %d\n", flag[2], milliseconds > 0 ? "positive" : "zero",
              priority);

  // The host watches memory, and makes no call.
  flag[0] = flag[1] = 0;
  wait_for_host<<<1, 1>>>(flag);
  cudaStreamQuery(nullptr);
  *static_cast<volatile int*>(flag) = 1;
  while (static_cast<volatile int*>(flag)[1] == 0) std::this_thread::yield();
  SHOW(cudaStreamDestroy(first));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaEventDestroy(start));
}

void many_threads() {
  int* total = shared_array<int>(1);
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([total] {
      for (int k = 0; k < 20; ++k) add<<<2, 32, 0, cudaStreamPerThread>>>(total, 1);
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::printf("total %d\n", *total);
}

void reset() {
  int value = 99;
  SHOW(cudaSetDevice(-1));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 77));
  CHECK(cudaMemcpyToSymbol(counter, &value, 4));
  SHOW(cudaDeviceReset());
  CHECK(cudaMemcpyFromSymbol(&value, counter, 4));
  std::printf("counter %d: %s\n", value, cudaGetErrorString(cudaErrorIllegalAddress));
}

int main() {
  launches();
  memory();
  streams_and_events();
  many_threads();
  reset();
}
