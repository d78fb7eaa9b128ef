// Support for the microbenchmarks. Each is a program that prints `name value unit` lines:
// PROGRAM [PART_OF_NAME [RUNS]]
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

inline int attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

inline int sm_count() { return attribute(cudaDevAttrMultiProcessorCount); }

// A GPU's readings vary. A simulator's do not, so two runs do there: one to warm the caches.
inline size_t runs = 5;
inline std::string wanted;

// Calls `measure` and prints its result, if that figure is wanted.
template <class Measure>
void figure(const std::string& name, const char* unit, Measure measure) {
  if (name.find(wanted) == std::string::npos) return;
  std::printf("%-44s  %12.3f  %s\n", name.c_str(), static_cast<double>(measure()), unit);
  std::fflush(stdout);
}

void measure_all();

int main(int argc, char** argv) {
  if (argc > 1) wanted = argv[1];
  if (argc > 2) runs = std::max(1, std::atoi(argv[2]));
  measure_all();
}

template <class... Parameters, class... Arguments>
cudaError_t launch_with_shared(void (*kernel)(Parameters...), int blocks, int threads, int bytes,
                               Arguments... arguments) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  kernel<<<blocks, threads, bytes>>>(arguments...);
  return cudaGetLastError();
}

// The lower median of some readings.
template <class Read>
double median(Read read, size_t count = runs) {
  std::vector<double> readings(count);
  std::generate(readings.begin(), readings.end(), read);
  std::sort(readings.begin(), readings.end());
  return readings[(count - 1) / 2];
}

// Each SM has its own clock, so spans are kept for each SM.
constexpr int kMaxSms = 256;
// They lie far apart, so that their atomics do not all queue at one slice of L2.
struct alignas(512) Span {
  unsigned long long start = ~0ULL, end = 0;
};
__device__ Span spans[kMaxSms];

__device__ inline void note_span(unsigned long long start, unsigned long long end) {
  unsigned sm;
  asm("mov.u32 %0, %%smid;" : "=r"(sm));
  atomicMin(&spans[sm].start, start);
  atomicMax(&spans[sm].end, end);
}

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
    // The assembler may read the clock before the barrier, so each warp reports.
    if (threadIdx.x % 32 == 0) note_span(start_, end);
  }

 private:
  unsigned long long start_;
};

// The longest span on any SM, in one run.
template <class Launch>
double cycles_once(Launch launch) {
  std::vector<Span> all(kMaxSms);
  check(cudaMemcpyToSymbol(spans, all.data(), sizeof spans));
  launch();
  check(cudaGetLastError());
  check(cudaMemcpyFromSymbol(all.data(), spans, sizeof spans));
  unsigned long long longest = 0;
  for (const Span& span : all)
    if (span.end != 0) longest = std::max(longest, span.end - span.start);
  return static_cast<double>(longest);
}

template <class Launch>
double cycles(Launch launch) {
  return median([&] { return cycles_once(launch); });
}

__device__ inline uint32_t scramble(uint32_t x) {
  x *= 0x9E3779B1U;
  x ^= x >> 15;
  return x * 0x85EBCA77U;
}
