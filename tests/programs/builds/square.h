// One kernel, of which each file that includes this gets a copy of its own.
#pragma once

#include <cstdio>

static __global__ void square(int* value) { *value *= *value; }

static void print_square(const char* where, int value) {
  int* on_device = nullptr;
  cudaMalloc(&on_device, sizeof value);
  cudaMemcpy(on_device, &value, sizeof value, cudaMemcpyHostToDevice);
  square<<<1, 1>>>(on_device);
  cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(on_device);
  std::printf("%s: %d %s\n", where, value, cudaGetErrorName(cudaGetLastError()));
}
