// Several devices at once. No recording has them, so the test that runs this states the output.
#include "../support.h"

__device__ int own = 5;

__global__ void add_own(int* value) { *value += own++; }

int main() {
  int count = 0;
  CHECK(cudaGetDeviceCount(&count));
  std::vector<int*> values(count);
  cudaEvent_t previous = nullptr;
  for (int i = 0; i < count; ++i) {
    cudaDeviceProp properties;
    CHECK(cudaSetDevice(i));
    CHECK(cudaGetDeviceProperties(&properties, i));
    std::printf("%d.%d ", properties.major, properties.minor);
    CHECK(cudaMalloc(&values[i], 4));
    if (i == 0) {
      CHECK(cudaMemset(values[i], 0, 4));
    } else {
      CHECK(cudaDeviceEnablePeerAccess(i - 1, 0));
      CHECK(cudaStreamWaitEvent(nullptr, previous));
      CHECK(cudaMemcpyPeerAsync(values[i], i, values[i - 1], i - 1, 4));
    }
    add_own<<<1, 1>>>(values[i]);
    CHECK(cudaEventCreate(&previous));
    CHECK(cudaEventRecord(previous));
  }
  int sum = 0, chosen = 0;
  CHECK(cudaMemcpy(&sum, values.back(), 4, cudaMemcpyDefault));
  cudaDeviceProp wanted{};
  wanted.major = 9;
  CHECK(cudaChooseDevice(&chosen, &wanted));
  std::printf("sum %d, chosen %d\n", sum, chosen);

  // A fault, and then a reset, reach only their own device.
  add_own<<<1, 1>>>(nullptr);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaDeviceReset());
  SHOW(cudaEventQuery(previous));
  CHECK(cudaSetDevice(0));
  SHOW(cudaFree(values.back()));
  SHOW(cudaFree(values[0]));
}
