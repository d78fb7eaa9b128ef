// Kernels that make one kind of access to global memory, to show its latency or its rate.
#pragma once

#include "measure.h"

constexpr size_t kKiB = 1 << 10;
constexpr size_t kMiB = 1 << 20;

enum class Kind {
  kLoadL1,
  kLoad,
  kLoadWide,
  kAtomic,
  kStore,
  kStoreWide,
  kReduce,
  kCopy,
  kStoreAndLoadL1,  // the load is from a range of its own
};

// A warp touches 32 / lanes_together pieces, each of contiguous elements, `pitch` bytes apart or
// at random multiples of it. The footprint holds a power of two of them.
struct Pattern {
  size_t footprint;
  uint32_t lanes_together;
  uint32_t pitch;
  bool random;
  uint32_t lanes = 32;  // that take part
};

template <Kind K>
__device__ uint32_t touch(char* at, size_t footprint) {
  auto* word = reinterpret_cast<uint32_t*>(at);
  auto* wide = reinterpret_cast<uint4*>(at);
  if (K == Kind::kLoadL1) return __ldca(word);
  if (K == Kind::kLoad) return __ldcg(word);
  if (K == Kind::kLoadWide) {
    const uint4 value = __ldcg(wide);
    return value.x | value.y | value.z | value.w;
  }
  if (K == Kind::kAtomic) return atomicAdd(word, threadIdx.x >> 10);
  if (K == Kind::kStore || K == Kind::kStoreAndLoadL1) __stwb(word, 0);
  if (K == Kind::kStoreWide) *wide = uint4{};
  // Before a fence, the compiler would make an atomicAdd return its value.
  if (K == Kind::kReduce)
    asm volatile("red.global.add.u32 [%0], %1;" ::"l"(word), "r"(threadIdx.x >> 10));
  if (K == Kind::kCopy) *reinterpret_cast<uint4*>(at + footprint) = __ldcg(wide);
  return K == Kind::kStoreAndLoadL1 ? __ldca(reinterpret_cast<uint32_t*>(at + footprint)) : 0;
}

// Random pieces follow a multiplicative sequence, so that an access costs few instructions.
template <Kind K>
__global__ void __launch_bounds__(1024) stream(char* data, Pattern pattern, int count) {
  constexpr bool kWide = K == Kind::kLoadWide || K == Kind::kStoreWide || K == Kind::kCopy;
  const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  const uint32_t pieces = pattern.footprint / pattern.pitch;
  const uint32_t unit = pieces == 1 ? 0 : (1ULL << 32) / pieces;
  const uint32_t piece = thread / pattern.lanes_together;
  const uint32_t factor = pattern.random ? 747796405 : 1;
  const uint32_t step =
      pattern.random ? 2891336453 : unit * (gridDim.x * blockDim.x / pattern.lanes_together);
  const int shift = __clz(pieces) + 1;
  char* base = data + thread % pattern.lanes_together * (kWide ? 16 : 4);
  uint32_t position = pattern.random ? scramble(piece) : piece * unit;
  uint32_t sum = 0;
  Stopwatch stopwatch;
  if (threadIdx.x % 32 >= pattern.lanes) count = 0;
#pragma unroll 4
  for (int i = 0; i < count; ++i, position = position * factor + step) {
    sum |= touch<K>(base + size_t{__funnelshift_rc(position, 0, shift)} * pattern.pitch,
                    pattern.footprint);
  }
  if (sum == 0x12345678) data[0] = 1;
  if (K >= Kind::kStore) __threadfence();
}

inline double pieces_of(Pattern pattern, int count, int blocks) {
  return 32.0 * blocks * count * pattern.lanes / pattern.lanes_together;
}

// Enough blocks of 1024 threads to fill the GPU.
inline int all_blocks() {
  return sm_count() * (attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / 1024);
}

template <Kind K>
void rate(const std::string& name, char* data, Pattern pattern, int count, int blocks) {
  figure(name, "pieces a cycle", [&] {
    return pieces_of(pattern, count, blocks) /
           cycles([&] { stream<K><<<blocks, 1024>>>(data, pattern, count); });
  });
}

enum class Step { kLoadL1, kLoad, kAtomic, kStoreAndFence, kLoadL1AfterStore };

// One access at a time: each address depends on the last value, of which `nothing` keeps no bit.
// Finding the address takes the same few cycles for every Step.
template <Step S>
__global__ void chase(char* data, uint32_t stride, uint32_t mask, int count, uint32_t nothing) {
  uint32_t offset = 0, value = 0;
  Stopwatch stopwatch;
#pragma unroll 4
  for (int i = 0; i < count; ++i, offset = (offset + stride) & mask) {
    auto* at = reinterpret_cast<uint32_t*>(data + (offset | value & nothing));
    if (S == Step::kLoadL1 || S == Step::kLoadL1AfterStore) value = __ldca(at);
    if (S == Step::kLoadL1AfterStore) at[1] = 0;
    if (S == Step::kLoad) value = __ldcg(at);
    if (S == Step::kAtomic) value = atomicAdd(at, offset & nothing);
    if (S == Step::kStoreAndFence) *at = 0, __threadfence();
  }
  if ((value & nothing) != 0) data[0] = 1;
}

// The stride is an odd number of lines, so it comes to every line of the footprint.
template <Step S>
double chase_once(char* data, size_t footprint, int count) {
  return cycles_once([&] { chase<S><<<1, 1>>>(data, 33 * 128, footprint - 1, count, 0); }) / count;
}

template <Step S>
void latency(const std::string& name, char* data, size_t footprint, int count) {
  figure(name, "cycles",
         [&] { return median([&] { return chase_once<S>(data, footprint, count); }); });
}

constexpr int kTimed = 4000;
__device__ uint32_t each_latency[kTimed];

__global__ void time_each(const uint32_t* words, uint32_t nothing) {
  __shared__ uint32_t taken[kTimed];
  uint32_t start = clock();
#pragma unroll 1
  for (int i = 0; i < kTimed; ++i) {
    words += 33 * 32 + (__ldcg(words) & nothing);
    if (words == nullptr) return;
    const uint32_t end = clock();
    taken[i] = end - start;
    start = end;
  }
  for (int i = 0; i < kTimed; ++i) each_latency[i] = taken[i];
}

// Of the last of some `passes` over the 17 MiB that `range()` gives.
template <class Range>
void percentiles(const std::string& name, std::vector<int> percents, int passes, Range range) {
  std::vector<uint32_t> sorted;
  for (const int percent : percents) {
    figure(name + ".latency_percentile_" + std::to_string(percent), "cycles", [&] {
      if (sorted.empty()) {
        sorted.resize(kTimed);
        const auto* words = reinterpret_cast<uint32_t*>(range());
        for (int pass = 0; pass < passes; ++pass) time_each<<<1, 1>>>(words, 0);
        check(cudaMemcpyFromSymbol(sorted.data(), each_latency, sizeof each_latency));
        std::sort(sorted.begin(), sorted.end());
      }
      return sorted[kTimed * percent / 100];
    });
  }
}
