// How deep a kernel's launches can be nested, and how many can be pending.
#include "../support.h"

struct Outcome {
  int launched;
  cudaError_t error;
};

// It goes on until it is refused, or has launched `most`.
__global__ void descend(Outcome* outcome, int most, cudaStream_t stream) {
  const int depth = ++outcome->launched;
  if (depth == most) return;
  descend<<<1, 1, 0, stream>>>(outcome, most, stream);
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) outcome->error = error;
}

__global__ void nothing() {}

// Tail launches wait for its end, so all are pending.
__global__ void pile_up(Outcome* outcome, int most, cudaStream_t stream) {
  while (outcome->launched < most) {
    nothing<<<1, 1, 0, stream>>>();
    if ((outcome->error = cudaGetLastError()) != cudaSuccess) return;
    ++outcome->launched;
  }
}

int main() {
  Outcome* outcome = shared_array<Outcome>(1);
  const auto run = [&](const char* name, auto kernel, size_t stream) {
    *outcome = {};
    kernel<<<1, 1>>>(outcome, 5000, reinterpret_cast<cudaStream_t>(stream));
    const cudaError_t status = cudaDeviceSynchronize();
    std::printf("%s: %d, %s, %s\n", name, outcome->launched, cudaGetErrorName(outcome->error),
                cudaGetErrorName(status));
    std::fflush(stdout);
  };
  for (const size_t limit : {0, 100, 1, 3000}) {
    if (limit != 0) SHOW(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, limit));
    size_t given = 0;
    CHECK(cudaDeviceGetLimit(&given, cudaLimitDevRuntimePendingLaunchCount));
    std::printf("limit %zu\n", given);
    run("nested", descend, 0);
    run("nested, fire and forget", descend, 4);
    run("nested in the tail", descend, 3);
    run("piled up in the tail", pile_up, 3);
  }
}
