// A kernel with two children, a grandchild and a tail launch, and then another kernel.
// `race` leaves two of them in no order, and `many` launches more than can be pending.
#include "../support.h"

__global__ void grandchild(int* data) { data[threadIdx.x] += 1; }
__global__ void child(int* data) { grandchild<<<1, 32>>>(data); }
__global__ void tail(int* data) { data[threadIdx.x] *= 10; }
__global__ void next(int* data) { data[threadIdx.x] += 5; }
__global__ void nothing() {}

__global__ void parent(int* data, cudaStream_t second) {
  tail<<<1, 32, 0, cudaStreamTailLaunch>>>(data);
  child<<<1, 1>>>(data);
  grandchild<<<1, 32, 0, second>>>(data);
}

// On hardware the children end about as fast as they are launched.
__global__ void many(int* data) {
  for (int i = 0; i < 100; ++i) nothing<<<1, 1>>>();
  data[0] = cudaGetLastError();
}

int main(int argc, char** argv) {
  const std::string choice = argc > 1 ? argv[1] : "";
  int* data = shared_array<int>(32);
  if (choice == "many") {
    CHECK(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 32));
    many<<<1, 1>>>(data);
  } else {
    parent<<<1, 1>>>(data, reinterpret_cast<cudaStream_t>(choice == "race" ? 4 : 0));
  }
  next<<<1, 32>>>(data);
  finish();
  std::printf("%d\n", data[0]);
}
