// The cost of branches, of divergence, and of code that is too long for the instruction caches.
#include "measure.h"

__device__ inline void multiply_add(float& x) {
  asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(x));
}

// An iteration is an FMA beside a dependent chain of add, compare and taken branch.
__global__ void short_loop(float* out, int count) {
  Stopwatch stopwatch;
  float value = out[0];
#pragma unroll 1
  for (int i = value; i < count; ++i) multiply_add(value);
  out[0] = value;
}

// The `lanes` take one side of a branch that is too long to be predicated, and the rest the other.
__global__ void divergent_loop(float* out, int count, unsigned lanes) {
  Stopwatch stopwatch;
  float value = out[0];
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    if ((lanes >> threadIdx.x % 32 & 1) != 0) {
      for (int k = 0; k < 12; ++k) multiply_add(value);
    } else {
      for (int k = 0; k < 12; ++k) asm volatile("add.rn.f32 %0, %0, %0;" : "+f"(value));
    }
  }
  out[0] = value;
}

template <int kSide>
__device__ void ten_adds(float& value) {
  for (int k = 0; k < 10; ++k)
    asm volatile("add.rn.f32 %0, %0, %1;" : "+f"(value) : "f"(kSide + 1.0F));
}

// A tree of branches with `kSides` leaves, which all join in one place.
template <int kSides, int kFirst = 0>
__device__ void branch_on(int side, float& value) {
  if constexpr (kSides == 1) {
    ten_adds<kFirst>(value);
  } else if (side < kFirst + kSides / 2) {
    branch_on<kSides / 2, kFirst>(side, value);
  } else {
    branch_on<kSides / 2, kFirst + kSides / 2>(side, value);
  }
}

__global__ void many_sides(float* out, int count, int taken) {
  Stopwatch stopwatch;
  float value = out[0];
#pragma unroll 1
  for (int i = 0; i < count; ++i) branch_on<8>((threadIdx.x & taken - 1) ^ (i & 7), value);
  out[0] = value;
}

// The lanes leave an inner loop of up to 32 trips together, or one by one.
__global__ void uneven_loop(float* out, int count, int unevenness) {
  Stopwatch stopwatch;
  float value = out[0];
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    int left = 32 - threadIdx.x * unevenness;
#pragma unroll 1
    do multiply_add(value);
    while (--left != 0);
    ten_adds<0>(value);
  }
  out[0] = value;
}

// A loop of `KiB` of independent instructions, which take 16 bytes each.
template <int KiB>
__global__ void long_loop(float* out, int count) {
  float values[8];
  for (int i = 0; i < 8; ++i) values[i] = out[i];
  {
    Stopwatch stopwatch;
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
#pragma unroll
      for (int k = 0; k < KiB * 64; ++k) multiply_add(values[k % 8]);
    }
  }
  for (int i = 0; i < 8; ++i) out[i] = values[i];
}

template <int KiB>
void measure_code(float* out) {
  const std::string name = "code." + std::to_string(KiB) + "KiB";
  const auto run = [out](int count) {
    return cycles_once([&] { long_loop<KiB><<<1, 32>>>(out, count); });
  };
  figure(name + ".first_run", "cycles an instruction", [&] { return run(1) / (KiB * 64); });
  figure(name + ".again", "cycles an instruction",
         [&] { return median([&] { return run(9) - run(1); }) / (8 * KiB * 64); });
}

void measure_all() {
  auto* out = zeroed<float>(8);
  figure("add_compare_branch.latency", "cycles",
         [&] { return cycles([&] { short_loop<<<1, 32>>>(out, 4096); }) / 4096; });
  figure("add_compare_branch.interval", "cycles an iteration on one sub-core",
         [&] { return cycles([&] { short_loop<<<1, 1024>>>(out, 4096); }) / (4096 * 8); });
  for (const unsigned lanes : {~0U, 0xFFFFU}) {
    figure(lanes == ~0U ? "if_else.uniform" : "if_else.divergent", "cycles",
           [&] { return cycles([&] { divergent_loop<<<1, 32>>>(out, 1024, lanes); }) / 1024; });
  }
  for (const int taken : {1, 2, 4, 8}) {
    figure("eight_sides." + std::to_string(taken) + "_taken", "cycles",
           [&] { return cycles([&] { many_sides<<<1, 32>>>(out, 512, taken); }) / 512; });
  }
  for (const int unevenness : {0, 1}) {
    figure(unevenness == 0 ? "loop.lanes_stay" : "loop.lanes_leave", "cycles a trip", [&] {
      return cycles([&] { uneven_loop<<<1, 32>>>(out, 64, unevenness); }) / (64 * 32);
    });
  }
  measure_code<8>(out);
  measure_code<24>(out);
  measure_code<64>(out);
  measure_code<192>(out);
}
