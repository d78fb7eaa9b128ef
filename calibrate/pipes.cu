// Latency and rate of the SM's pipes and of barriers.
#include "measure.h"

constexpr int kRounds = 64;
constexpr int kUnroll = 32;

// `Chains` independent chains of one operation: one shows its latency, several its rate.
template <class Op, int Chains>
__global__ void repeat(typename Op::Value* out, typename Op::Value operand) {
  typename Op::Value value[Chains];
  for (int c = 0; c < Chains; ++c) value[c] = out[threadIdx.x + c];
  {
    Stopwatch stopwatch;
#pragma unroll 1
    for (int round = 0; round < kRounds; ++round)
#pragma unroll
      for (int i = 0; i < kUnroll; ++i)
        for (int c = 0; c < Chains; ++c) Op::apply(value[c], operand);
  }
  for (int c = 0; c < Chains; ++c) out[threadIdx.x + c] = value[c];
}

#define OPERATION(Name, Type, constraint, text)               \
  struct Name {                                               \
    using Value = Type;                                       \
    __device__ static void apply(Type& x, Type y) {           \
      asm volatile(text : "+" constraint(x) : constraint(y)); \
    }                                                         \
  }

OPERATION(Fp32, float, "f", "fma.rn.f32 %0, %0, %1, %0;");
OPERATION(Fp64, double, "d", "fma.rn.f64 %0, %0, %1, %0;");
OPERATION(Fp16, uint32_t, "r", "fma.rn.f16x2 %0, %0, %1, %0;");
OPERATION(Multiply, uint32_t, "r", "mad.lo.u32 %0, %0, %0, %1;");
OPERATION(MultiplyWide, uint64_t, "l",
          "{.reg .u32 a, b; mov.b64 {a, b}, %0; mul.wide.u32 %0, a, b;}");
OPERATION(Shift, uint32_t, "r", "shf.l.wrap.b32 %0, %0, %1, %0;");
OPERATION(CompareSelect, uint32_t, "r",
          "{.reg .pred p; setp.lt.u32 p, %0, 9; selp.u32 %0, %1, 3, p;}");
OPERATION(Special, float, "f", "ex2.approx.ftz.f32 %0, %0;");
OPERATION(Convert, uint32_t, "r", "cvt.rzi.s32.f32 %0, %0;");
OPERATION(Popcount, uint32_t, "r", "popc.b32 %0, %0;");
OPERATION(Shuffle, uint32_t, "r", "shfl.sync.idx.b32 %0, %0, %0, 31, -1;");
OPERATION(Divide, uint32_t, "r", "div.u32 %0, %1, %0;");
OPERATION(DivideFp32, float, "f", "{add.rn.f32 %0, %0, %1; div.rn.f32 %0, %1, %0;}");
OPERATION(DivideFp64, double, "d", "{add.rn.f64 %0, %0, %1; div.rn.f64 %0, %1, %0;}");
OPERATION(RootFp32, float, "f", "{add.rn.f32 %0, %0, %1; sqrt.rn.f32 %0, %0;}");
OPERATION(Vote, uint32_t, "r",
          "{.reg .pred p; setp.lt.u32 p, %0, %1; vote.sync.ballot.b32 %0, p, -1;}");
OPERATION(Barrier, uint32_t, "r", "bar.sync 0;");

__constant__ uint32_t zeros[64];

struct Constant {
  using Value = uint32_t;
  __device__ static void apply(uint32_t& x, uint32_t) {
    x = *reinterpret_cast<const uint32_t*>(reinterpret_cast<const char*>(zeros) + x);
  }
};

struct Tensor {
  using Value = float4;
  __device__ static void apply(float4& c, float4 operand) {
    const uint32_t a = __float_as_uint(operand.x);
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4},"
        " {%0,%1,%2,%3};"
        : "+f"(c.x), "+f"(c.y), "+f"(c.z), "+f"(c.w)
        : "r"(a));
#else
    for (int half = 0; half < 2; ++half) {
      asm volatile(
          "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4},"
          " {%0,%1,%2,%3};"
          : "+f"(c.x), "+f"(c.y), "+f"(c.z), "+f"(c.w)
          : "r"(a));
    }
#endif
  }
};

// As in a blocked matrix product, an FMA reads three different registers.
__global__ void outer_products(float* out) {
  float left[8], right[8], sums[64] = {};
  for (int i = 0; i < 8; ++i) left[i] = out[threadIdx.x + i], right[i] = out[threadIdx.x + 8 + i];
  {
    Stopwatch stopwatch;
#pragma unroll 4
    for (int round = 0; round < kRounds; ++round)
#pragma unroll
      for (int i = 0; i < 64; ++i) sums[i] = fmaf(left[i / 8], right[i % 8], sums[i]);
  }
  for (int i = 0; i < 64; ++i) out[threadIdx.x + i] = sums[i];
}

constexpr char kPerSubCore[] = "cycles a warp instruction on one sub-core";

template <class Op>
void measure(const std::string& name, typename Op::Value operand = {}) {
  auto* out = zeroed<typename Op::Value>(2048);
  const double count = kRounds * kUnroll;
  figure(name + ".latency", "cycles",
         [&] { return cycles([&] { repeat<Op, 1><<<1, 32>>>(out, operand); }) / count; });
  figure(name + ".interval", kPerSubCore,
         [&] { return cycles([&] { repeat<Op, 4><<<1, 1024>>>(out, operand); }) / (count * 32); });
}

void measure_all() {
  measure<Fp32>("fp32");
  measure<Fp64>("fp64");
  measure<Fp16>("fp16");
  measure<Multiply>("multiply");
  measure<MultiplyWide>("multiply_wide");
  measure<Shift>("integer");
  measure<CompareSelect>("compare_and_select", 1);
  measure<Special>("special");
  measure<Convert>("convert");
  measure<Popcount>("popcount");
  measure<Shuffle>("shuffle");
  measure<Divide>("divide_u32", 1000);
  measure<DivideFp32>("add_and_divide_f32", 3);
  measure<DivideFp64>("add_and_divide_f64", 3);
  measure<RootFp32>("add_and_root_f32", 3);
  measure<Vote>("compare_and_vote", 1);
  measure<Constant>("constant");
  measure<Barrier>("barrier");
  measure<Tensor>("tensor_m16n8k16");
  float* out = zeroed<float>(2048);
  figure("fp32.outer_product.interval", kPerSubCore,
         [&] { return cycles([&] { outer_products<<<1, 512>>>(out); }) / (kRounds * 64 * 4); });
}
