// The calls that differ between CUDA 11, 12 and 13. Any of the three builds it.
#include "../support.h"

__global__ void increment(int* value) { ++*value; }

// What lies behind a structure must stay as it is.
template <class T>
struct Guarded {
  T value;
  long guard = 7;
};

int main() {
  int* value = shared_array<int>(1);
  Guarded<cudaDeviceProp> device;
  Guarded<cudaPointerAttributes> pointer;
  Guarded<cudaFuncAttributes> kernel;
  CHECK(cudaGetDeviceProperties(&device.value, 0));
  CHECK(cudaPointerGetAttributes(&pointer.value, value));
  CHECK(cudaFuncGetAttributes(&kernel.value, increment));
  const cudaDeviceProp& p = device.value;
  std::printf("%d.%d %d %d %zu %zu, %d, %d, guards %ld %ld %ld\n", p.major, p.minor,
              p.multiProcessorCount, p.l2CacheSize, p.sharedMemPerBlockOptin,
              p.reservedSharedMemPerBlock, pointer.value.type,
              kernel.value.maxDynamicSharedSizeBytes, device.guard, pointer.guard, kernel.guard);

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCaptureStatus state;
  size_t edges = 0;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 3; ++i) increment<<<1, 1, 0, stream>>>(value);
  CHECK(cudaStreamGetCaptureInfo(stream, &state, nullptr));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  CHECK(cudaGraphLaunch(executable, stream));
#if CUDART_VERSION < 13000
  CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, &edges));
  CHECK(cudaMemAdvise(value, 4, cudaMemAdviseSetPreferredLocation, 0));
  CHECK(cudaMemPrefetchAsync(value, 4, cudaCpuDeviceId, stream));
  CHECK(cudaThreadSynchronize());
  std::printf("clocks %d %d\n", p.clockRate, p.memoryClockRate);
#else
  CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
  CHECK(cudaDeviceSynchronize());
#endif
  increment<<<0, 1>>>(value);
  std::printf("state %d, %zu edges, value %d, %s\n", state, edges, *value,
              cudaGetErrorName(cudaGetLastError()));
}
