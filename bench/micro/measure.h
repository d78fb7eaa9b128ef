// Support for the microbenchmarks. Each prints `name value unit` lines, in SM cycles.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

template <class T>
T* zeroed(size_t count) {
  T* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(T)));
  check(cudaMemset(data, 0, count * sizeof(T)));
  return data;
}

inline int sm_count() {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

inline void report(const std::string& name, double value, const char* unit) {
  std::printf("%-44s %10.2f %s\n", name.c_str(), value, unit);
  std::fflush(stdout);
}

// Each SM has its own clock, so spans are kept for each SM.
constexpr int kMaxSms = 256;
__device__ unsigned long long first_start[kMaxSms], last_end[kMaxSms];

// Times the scope that holds it.
class Stopwatch {
 public:
  __device__ Stopwatch() {
    __syncthreads();
    start_ = clock64();
  }
  __device__ ~Stopwatch() {
    __syncthreads();
    const unsigned long long end = clock64();
    if (threadIdx.x != 0) return;
    unsigned sm;
    asm("mov.u32 %0, %%smid;" : "=r"(sm));
    atomicMin(&first_start[sm], start_);
    atomicMax(&last_end[sm], end);
  }

 private:
  unsigned long long start_;
};

// The longest span on any SM: the median of three runs, with `prepare` before each.
template <class Launch, class Prepare>
double cycles(Launch launch, Prepare prepare) {
  std::vector<double> runs;
  for (int run = 0; run < 3; ++run) {
    prepare();
    std::vector<unsigned long long> start(kMaxSms, ~0ULL), end(kMaxSms, 0);
    check(cudaMemcpyToSymbol(first_start, start.data(), sizeof first_start));
    check(cudaMemcpyToSymbol(last_end, end.data(), sizeof last_end));
    launch();
    check(cudaGetLastError());
    check(cudaMemcpyFromSymbol(start.data(), first_start, sizeof first_start));
    check(cudaMemcpyFromSymbol(end.data(), last_end, sizeof last_end));
    unsigned long long longest = 0;
    for (int sm = 0; sm < kMaxSms; ++sm)
      if (end[sm] != 0) longest = std::max(longest, end[sm] - start[sm]);
    runs.push_back(static_cast<double>(longest));
  }
  std::sort(runs.begin(), runs.end());
  return runs[1];
}

template <class Launch>
double cycles(Launch launch) {
  return cycles(launch, [] {});
}

__device__ inline uint32_t scramble(uint32_t x) {
  x *= 0x9E3779B1U;
  x ^= x >> 15;
  return x * 0x85EBCA77U;
}
