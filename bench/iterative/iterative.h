// Programs of many launches, on which --sample is judged. docs/sampling.md has the results.
#pragma once

#include "../workloads/workload.h"

constexpr int kThreads = 128;

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The results do not depend on the order of any atomics, so each mode must print the same.
template <class T>
int print_digest(const DeviceBuffer<T>& buffer) {
  finish_kernels();
  const std::vector<T> values = buffer.download();
  uint32_t digest = 2166136261;
  const auto* bytes = reinterpret_cast<const unsigned char*>(values.data());
  for (size_t i = 0; i < buffer.bytes(); ++i) digest = (digest ^ bytes[i]) * 16777619;
  printf("%s: %08x\n", WORKLOAD_NAME, digest);
  return 0;
}
