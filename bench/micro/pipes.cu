// Latency and rate of the SM's pipes, of shared memory, of branches and of barriers.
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
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4},"
        " {%0,%1,%2,%3};"
        : "+f"(c.x), "+f"(c.y), "+f"(c.z), "+f"(c.w)
        : "r"(a));
  }
};

template <class Op>
void measure(const std::string& name, typename Op::Value operand = {}) {
  auto* out = zeroed<typename Op::Value>(2048);
  const double count = kRounds * kUnroll;
  report(name + ".latency", cycles([&] { repeat<Op, 1><<<1, 32>>>(out, operand); }) / count,
         "cycles");
  report(name + ".interval",
         cycles([&] { repeat<Op, 4><<<1, 1024>>>(out, operand); }) / (count * 32),
         "cycles a warp instruction on one sub-core");
}

// Lane l reads or updates the word at (l / share) * stride; the loaded zero keeps it there.
template <class T, bool Atomic>
__global__ void shared_access(uint32_t* out, int share, int stride) {
  __shared__ uint32_t words[4096];
  for (int i = threadIdx.x; i < 4096; i += blockDim.x) words[i] = 0;
  uint32_t address = __cvta_generic_to_shared(words) + threadIdx.x % 32 / share * stride * 4;
  const uint32_t zero = out[0];
  {
    Stopwatch stopwatch;
#pragma unroll 1
    for (int round = 0; round < kRounds; ++round)
#pragma unroll
      for (int i = 0; i < kUnroll; ++i) {
        uint32_t a = 0, b = 0, c = 0, d = 0;
        if (Atomic)
          asm volatile("atom.shared.add.u32 %0, [%1], %2;" : "=r"(a) : "r"(address), "r"(zero));
        else if (sizeof(T) == 4)
          asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(a) : "r"(address));
        else if (sizeof(T) == 8)
          asm volatile("ld.volatile.shared.v2.u32 {%0,%1}, [%2];"
                       : "=r"(a), "=r"(b)
                       : "r"(address));
        else
          asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
                       : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                       : "r"(address));
        address += a;
      }
  }
  out[threadIdx.x + 1] = address;
}

template <class T, bool Atomic = false>
void measure_shared(const std::string& name, int share, int stride) {
  auto* out = zeroed<uint32_t>(2048);
  const double count = kRounds * kUnroll;
  const auto run = [&](int threads) {
    return cycles([&] { shared_access<T, Atomic><<<1, threads>>>(out, share, stride); });
  };
  report(name + ".latency_with_add", run(32) / count, "cycles");
  report(name + ".interval", run(1024) / (count * 32), "cycles a warp instruction on one SM");
}

// An iteration is an FMA beside a dependent chain of add, compare and taken branch.
__global__ void short_loop(float* out, int count) {
  Stopwatch stopwatch;
  float value = out[0];
#pragma unroll 1
  for (int i = value; i < count; ++i) Fp32::apply(value, value);
  out[0] = value;
}

// The `lanes` take one side of a branch that is too long to be predicated, and the rest the other.
__global__ void divergent_loop(float* out, int count, unsigned lanes) {
  Stopwatch stopwatch;
  float value = out[0];
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    if ((lanes >> threadIdx.x % 32 & 1) != 0) {
      for (int k = 0; k < 12; ++k) Fp32::apply(value, value);
    } else {
      for (int k = 0; k < 12; ++k) asm volatile("add.rn.f32 %0, %0, %0;" : "+f"(value));
    }
  }
  out[0] = value;
}

int main() {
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
  measure<Constant>("constant");
  measure<Barrier>("barrier");
  measure<Tensor>("tensor_m16n8k16");
  measure_shared<uint32_t>("shared.b32", 1, 1);
  measure_shared<uint32_t>("shared.b32_two_way", 1, 2);
  measure_shared<uint32_t>("shared.b32_32_way", 1, 32);
  measure_shared<uint2>("shared.b64", 1, 2);
  measure_shared<uint2>("shared.b64_broadcast", 32, 2);
  measure_shared<uint4>("shared.b128", 1, 4);
  measure_shared<uint4>("shared.b128_broadcast", 32, 4);
  measure_shared<uint4>("shared.b128_two_addresses", 16, 16);
  measure_shared<uint32_t, true>("shared.atomic", 1, 1);
  measure_shared<uint32_t, true>("shared.atomic_four_to_a_word", 4, 1);
  measure_shared<uint32_t, true>("shared.atomic_two_way", 1, 2);
  auto* out = zeroed<float>(1);
  report("add_compare_branch.latency", cycles([&] { short_loop<<<1, 32>>>(out, 4096); }) / 4096,
         "cycles");
  report("add_compare_branch.interval",
         cycles([&] { short_loop<<<1, 1024>>>(out, 4096); }) / (4096 * 8),
         "cycles an iteration on one sub-core");
  for (const unsigned lanes : {~0U, 0xFFFFU}) {
    report(lanes == ~0U ? "if_else.uniform" : "if_else.divergent",
           cycles([&] { divergent_loop<<<1, 32>>>(out, 1024, lanes); }) / 1024, "cycles");
  }
}
