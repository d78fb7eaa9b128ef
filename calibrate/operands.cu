// What it costs to read operands: from the register file's banks, and from another pipe.
#include "measure.h"

constexpr int kRounds = 64;
constexpr int kValues = 16;

#define BINARY(text, x, y) asm volatile(text " %0, %0, %1;" : "+r"(x) : "r"(y))
#define FMA(x, y, z) asm volatile("fma.rn.f32 %0, %1, %2, %0;" : "+r"(x) : "r"(y), "r"(z))
#define SHIFT(x, y, z) asm volatile("shf.l.wrap.b32 %0, %0, %1, %2;" : "+r"(x) : "r"(y), "r"(z))
#define MAD(x, y, z) asm volatile("mad.lo.u32 %0, %1, %2, %0;" : "+r"(x) : "r"(y), "r"(z))

enum class Mix {
  kAddOfTwo,
  kFmaOfThree,
  kFmaWithOneKept,
  kFmaWithTwoKept,
  kFmaAndShift,
  kFmaAndMultiply,
  kShiftAndMultiply,
  kAddAndShift,
};

// Independent instructions. Each has registers of its own, but for those that are kept.
template <Mix M>
__global__ void __launch_bounds__(512) independent(uint32_t* out) {
  uint32_t x[kValues], y[kValues], z[kValues];
  for (int i = 0; i < kValues; ++i) {
    x[i] = out[threadIdx.x + i];
    y[i] = out[threadIdx.x + i + kValues];
    z[i] = out[threadIdx.x + i + 2 * kValues];
  }
  {
    Stopwatch stopwatch;
#pragma unroll 1
    for (int round = 0; round < kRounds; ++round) {
#pragma unroll
      for (int k = 0; k < 16 * kValues; ++k) {
        const int i = k % kValues;
        const bool is_odd = k % 2 != 0;
        if (M == Mix::kAddOfTwo || (M == Mix::kAddAndShift && !is_odd)) {
          BINARY("add.rn.f32", x[i], y[i]);
        } else if (M == Mix::kFmaWithOneKept || M == Mix::kFmaWithTwoKept) {
          FMA(x[i], y[0], z[M == Mix::kFmaWithOneKept ? i : 0]);
        } else if (M == Mix::kAddAndShift) {
          SHIFT(x[i], y[i], 3);
        } else if (M >= Mix::kFmaAndMultiply && is_odd) {
          MAD(x[i], y[i], 77);
        } else if (M == Mix::kShiftAndMultiply) {
          SHIFT(x[i], y[i], 3);
        } else if (M == Mix::kFmaAndShift && is_odd) {
          SHIFT(x[i], y[i], z[i]);
        } else {
          FMA(x[i], y[i], M == Mix::kFmaAndMultiply ? 0x3F000000 : z[i]);
        }
      }
    }
  }
  for (int i = 0; i < kValues; ++i) out[threadIdx.x + i] = x[i];
}

// One instruction in sixteen is a load of four words, whose results compete with the others'.
__global__ void __launch_bounds__(1024) beside_wide_loads(uint32_t* out) {
  __shared__ uint4 source;
  source = {};
  const uint32_t at = __cvta_generic_to_shared(&source) + (threadIdx.x >> 10);
  uint32_t x[kValues], y[kValues] = {};
  for (int i = 0; i < kValues; ++i) x[i] = out[threadIdx.x + i];
  {
    Stopwatch stopwatch;
#pragma unroll 1
    for (int round = 0; round < kRounds; ++round) {
#pragma unroll
      for (int k = 0; k < 16 * kValues; ++k) {
        uint32_t* to = y + k / kValues % 4 * 4;
        if (k % kValues != 0) {
          BINARY("add.rn.f32", x[k % kValues], y[k % kValues]);
        } else {
          asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
                       : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                       : "r"(at));
        }
      }
    }
  }
  for (int i = 0; i < kValues; ++i) out[threadIdx.x + i] = x[i] + y[i];
}

enum class Chain { kShiftAndMultiply, kShiftAndFma, kFmaAndMultiply };

// Two instructions in turn, each of which needs the other's result.
template <Chain C>
__global__ void chain(uint32_t* out) {
  uint32_t x = out[0];
  const uint32_t y = out[1];
  {
    Stopwatch stopwatch;
#pragma unroll 1
    for (int round = 0; round < kRounds; ++round) {
#pragma unroll
      for (int k = 0; k < 64; ++k) {
        if (C != Chain::kFmaAndMultiply) SHIFT(x, y, 3);
        if (C != Chain::kShiftAndMultiply) FMA(x, x, y);
        if (C != Chain::kShiftAndFma) MAD(x, x, y);
      }
    }
  }
  out[0] = x;
}

template <Mix M>
void rate(const std::string& name, uint32_t* out) {
  figure("operands." + name + ".interval", "cycles a warp instruction on one sub-core", [&] {
    return cycles([&] { independent<M><<<1, 512>>>(out); }) / (kRounds * 16 * kValues * 4);
  });
}

template <Chain C>
void latency(const std::string& name, uint32_t* out) {
  figure("operands." + name + ".latency", "cycles",
         [&] { return cycles([&] { chain<C><<<1, 32>>>(out); }) / (kRounds * 64); });
}

void measure_all() {
  auto* out = zeroed<uint32_t>(2048);
  rate<Mix::kAddOfTwo>("add_of_two", out);
  rate<Mix::kFmaOfThree>("fma_of_three", out);
  rate<Mix::kFmaWithOneKept>("fma_with_one_kept", out);
  rate<Mix::kFmaWithTwoKept>("fma_with_two_kept", out);
  rate<Mix::kFmaAndShift>("fma_and_shift", out);
  rate<Mix::kFmaAndMultiply>("fma_and_multiply", out);
  rate<Mix::kShiftAndMultiply>("shift_and_multiply", out);
  rate<Mix::kAddAndShift>("add_and_shift", out);
  figure("operands.15_adds_and_wide_load.interval", "cycles on one sub-core",
         [&] { return cycles([&] { beside_wide_loads<<<1, 1024>>>(out); }) / (kRounds * 16 * 8); });
  latency<Chain::kShiftAndMultiply>("shift_and_multiply", out);
  latency<Chain::kShiftAndFma>("shift_and_fma", out);
  latency<Chain::kFmaAndMultiply>("fma_and_multiply", out);
}
