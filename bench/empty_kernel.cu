// The least that a CUDA program can do; it measures the simulator's start-up.
#include <cstdio>

__global__ void empty() {}

int main() {
  empty<<<1, 1>>>();
  std::printf("empty_kernel: %s\n", cudaDeviceSynchronize() == cudaSuccess ? "PASS" : "FAIL");
}
