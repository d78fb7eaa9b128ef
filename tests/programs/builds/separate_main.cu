#include <cstdio>

#include "separate.h"

static __device__ int own = 100;

static __global__ void compute(int* out) {
  out[0] = scaled(twice(5)) + own++;
  out[1] = operation(++counter);
  printf("main\n");
}

int main() {
  int* out = nullptr;
  if (cudaMallocManaged(&out, 3 * sizeof(int)) != cudaSuccess) return 1;
  const int three = 3;
  cudaMemcpyToSymbol(factor, &three, sizeof three);
  compute<<<1, 1>>>(out);
  launch_other(out);
  const cudaError_t error = cudaDeviceSynchronize();
  std::printf("%d %d %d %s\n", out[0], out[1], out[2], cudaGetErrorName(error));
}
