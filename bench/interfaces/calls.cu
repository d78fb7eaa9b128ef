// SIZE launches of one warp, through each of CUDA's interfaces and with the calls that go with
// them.
#define WORKLOAD_NAME "calls"
#include <cuda.h>

#include "way.h"

__global__ void count(int* counts) { ++counts[threadIdx.x]; }

using Launches = std::function<void(int* counts, cudaStream_t stream, int launches)>;

Way counting(const Launches& launches) {
  return [launches](int size) {
    const DeviceBuffer<int> counts(32);
    cudaStream_t stream = nullptr;
    CUDA_CHECK(cudaStreamCreate(&stream));
    launches(counts.ptr, stream, size);
    return counts.download() == std::vector<int>(32, size);
  };
}

void by_runtime(int* counts, cudaStream_t stream, int launches) {
  for (int i = 0; i < launches; ++i) count<<<1, 32, 0, stream>>>(counts);
}

void by_driver(int* counts, cudaStream_t stream, int launches) {
  cudaFunction_t function = nullptr;
  CUDA_CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(count)));
  void* arguments[] = {&counts};
  for (int i = 0; i < launches; ++i)
    cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr);
}

void by_graph(int* counts, cudaStream_t stream, int nodes, int replays) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  by_runtime(counts, stream, nodes);
  CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
  CUDA_CHECK(cudaGraphInstantiate(&ready, graph));
  for (int i = 0; i < replays; ++i) CUDA_CHECK(cudaGraphLaunch(ready, stream));
}

void across_streams(int* counts, cudaStream_t /*stream*/, int launches) {
  std::vector<cudaStream_t> streams(16);
  for (cudaStream_t& stream : streams) CUDA_CHECK(cudaStreamCreate(&stream));
  cudaEvent_t done = nullptr;
  CUDA_CHECK(cudaEventCreate(&done));
  for (int i = 0; i < launches; ++i) {
    cudaStream_t stream = streams[i % streams.size()];
    CUDA_CHECK(cudaStreamWaitEvent(stream, done));
    by_runtime(counts, stream, 1);
    CUDA_CHECK(cudaEventRecord(done, stream));
  }
}

void with_copies(int* counts, cudaStream_t stream, int launches) {
  int host[32] = {};
  for (int i = 0; i < launches; ++i) {
    CUDA_CHECK(cudaMemcpy(counts, host, sizeof host, cudaMemcpyHostToDevice));
    by_runtime(counts, stream, 1);
    CUDA_CHECK(cudaMemcpy(host, counts, sizeof host, cudaMemcpyDeviceToHost));
  }
}

// Each launch works in a new buffer.
template <class Allocate, class Free>
Way with_buffers(Allocate allocate, Free free) {
  return counting([=](int* counts, cudaStream_t stream, int launches) {
    for (int i = 0; i < launches; ++i) {
      int* buffer = nullptr;
      CUDA_CHECK(allocate(&buffer, 4 << 20, stream));
      CUDA_CHECK(cudaMemcpyAsync(buffer, counts, 128, cudaMemcpyDefault, stream));
      by_runtime(buffer, stream, 1);
      CUDA_CHECK(cudaMemcpyAsync(counts, buffer, 128, cudaMemcpyDefault, stream));
      CUDA_CHECK(free(buffer, stream));
    }
  });
}

int main(int argc, char** argv) {
  using S = cudaStream_t;
  const auto free = [](int* buffer, S) { return cudaFree(buffer); };
  return run_way(
      argc, argv,
      {{"runtime", counting(by_runtime)},
       {"driver", counting(by_driver)},
       {"replays", counting([](int* counts, S s, int n) { by_graph(counts, s, 10, n / 10); })},
       {"graph", counting([](int* counts, S s, int n) { by_graph(counts, s, n, 1); })},
       {"events", counting(across_streams)},
       {"copies", counting(with_copies)},
       {"malloc", with_buffers([](int** at, int n, S) { return cudaMalloc(at, n); }, free)},
       {"managed", with_buffers([](int** at, int n, S) { return cudaMallocManaged(at, n); }, free)},
       {"pool", with_buffers([](int** at, int n, S s) { return cudaMallocAsync(at, n, s); },
                             [](int* buffer, S s) { return cudaFreeAsync(buffer, s); })}});
}
