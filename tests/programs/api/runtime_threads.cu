// Many host threads at once, each with its own streams, memory, events, graphs and callbacks.
#include <atomic>
#include <thread>

#include "../support.h"

__global__ void add(int* value, int amount) { atomicAdd(value, amount); }

std::atomic<int> callbacks;

int work(int amount) {
  cudaStream_t stream;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  int* value;
  int* result;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaEventCreate(&event));
  CHECK(cudaMallocHost(&result, sizeof *result));
  CHECK(cudaMallocAsync(&value, sizeof *value, stream));
  CHECK(cudaMemsetAsync(value, 0, sizeof *value, stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  add<<<1, 32, 0, stream>>>(value, amount);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaLaunchHostFunc(
      stream, [](void*) { ++callbacks; }, nullptr));
  CHECK(cudaEventRecord(event, stream));
  CHECK(cudaStreamWaitEvent(cudaStreamPerThread, event));
  add<<<2, 4, 0, cudaStreamPerThread>>>(value, amount);
  CHECK(cudaMemcpyAsync(result, value, sizeof *value, cudaMemcpyDefault, cudaStreamPerThread));
  CHECK(cudaFreeAsync(value, cudaStreamPerThread));
  CHECK(cudaStreamSynchronize(cudaStreamPerThread));
  const int sum = *result;
  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaFreeHost(result));
  CHECK(cudaEventDestroy(event));
  CHECK(cudaStreamDestroy(stream));
  return sum;
}

int main() {
  int sums[6] = {};
  std::vector<std::thread> threads;
  for (int i = 0; i < 6; ++i) {
    threads.emplace_back([&sums, i] {
      for (int round = 0; round < 5; ++round) sums[i] += work(i + 1);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const int sum : sums) std::printf("%d ", sum);
  std::printf("and %d callbacks\n", callbacks.load());
}
