// Support for the microbenchmarks of power. Each load keeps the GPU busy with one kind of work, and
// gives the board's power and the rate of that work.
#pragma once

#include "energy_counter.h"
#include "measure.h"

constexpr int kThreads = 512;

// The inputs of a load are all zeros, or random.
enum class Data { kZeros, kBits, kHalves, kFloats, kDoubles };

// Random numbers lie between -1 and 1, but not near 0, so that chains of them stay finite.
__global__ void fill(uint32_t* words, size_t count, Data data) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    uint32_t bits = scramble(scramble(i + 1));
    bits ^= bits >> 16;
    words[i] = data == Data::kZeros                   ? 0
               : data == Data::kHalves                ? bits & 0x87FF87FF | 0x30003000
               : data == Data::kFloats                ? bits & 0x80FFFFFF | 0x3E000000
               : data == Data::kDoubles && i % 2 != 0 ? bits & 0x801FFFFF | 0x3FC00000
                                                      : bits;
  }
}

constexpr size_t kInputBytes = size_t{1025} << 20;

inline uint32_t* inputs() {
  static uint32_t* const words = zeroed<uint32_t>(kInputBytes / 4);
  return words;
}

inline const EnergyCounter& energy_counter() {
  static const EnergyCounter counter = [] {
    char bus_id[32];
    check(cudaDeviceGetPCIBusId(bus_id, sizeof bus_id, 0));
    return EnergyCounter(bus_id);
  }();
  return counter;
}

// `launch(turns)` does `work` units in each turn, and `turns` of them take about a millisecond.
// With RUNS = 1 it only makes two short launches, whose power a simulator's statistics give.
template <class Launch>
void load(const std::string& name, const char* unit, double work, int turns, Launch launch,
          Data data = Data::kZeros, size_t input_bytes = 1 << 20) {
  if (("power." + name).find(wanted) == std::string::npos) return;
  fill<<<sm_count(), 1024>>>(inputs(), input_bytes / 4, data);
  if (runs == 1) {
    for (int i = 0; i < 2; ++i) launch(std::max(turns / 40, 1));
    return check(cudaDeviceSynchronize());
  }
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  constexpr int kBatch = 20;
  const double watts = energy_counter().watts_during([&] {
    check(cudaEventRecord(start));
    for (int i = 0; i < kBatch; ++i) launch(turns);
    check(cudaEventRecord(end));
    check(cudaGetLastError());
    check(cudaEventSynchronize(end));
  });
  float ms = 0;
  check(cudaEventElapsedTime(&ms, start, end));
  figure("power." + name, "W", [&] { return watts; });
  if (work != 0)
    figure("power." + name + ".rate", unit, [&] { return work * turns * kBatch / (ms * 1e6); });
}

// The same on zeros and on random data.
template <class Launch>
void loads(const std::string& name, const char* unit, double work, int turns, Launch launch,
           Data random, size_t input_bytes = 1 << 20) {
  load(name + ".zeros", unit, work, turns, launch, Data::kZeros, input_bytes);
  load(name + ".random", unit, work, turns, launch, random, input_bytes);
}

// It stays false, which the compiler cannot know.
__device__ bool stores_results;

template <class T>
__device__ void keep(const T& value, uint32_t* words) {
  if (stores_results) *reinterpret_cast<volatile T*>(words) = value;
}

constexpr char kInstructions[] = "warp instructions a ns";
