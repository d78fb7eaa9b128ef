// The tensor cores through `mma`, and what feeds them: `ldmatrix` and `cp.async`.
#include "hopper.h"
#include "measure.h"

constexpr int kRounds = 64;

enum class Type { kHalf, kHalfShort, kHalfSums, kTf32, kInt8, kDouble };

template <Type T>
__device__ void multiply(uint32_t (&d)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
#define MMA(shape, operands)                                    \
  asm volatile("mma.sync.aligned." shape " " operands ";"       \
               : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
#define USUAL "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3}"
  if (T == Type::kHalf) MMA("m16n8k16.row.col.f32.f16.f16.f32", USUAL);
  if (T == Type::kHalfShort)
    MMA("m16n8k8.row.col.f32.f16.f16.f32", "{%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3}");
  if (T == Type::kHalfSums)
    MMA("m16n8k16.row.col.f16.f16.f16.f16", "{%0,%1}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1}");
  if (T == Type::kTf32) MMA("m16n8k8.row.col.f32.tf32.tf32.f32", USUAL);
  if (T == Type::kInt8) MMA("m16n8k32.row.col.s32.s8.s8.s32", USUAL);
  if (T == Type::kDouble) {
    asm volatile(
        "{.reg .f64 x, y, a, b; mov.b64 x, {%0,%1}; mov.b64 y, {%2,%3}; mov.b64 a, {%4,%5};"
        "mov.b64 b, {%6,%7}; mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {x,y}, {a}, {b}, "
        "{x,y};"
        "mov.b64 {%0,%1}, x; mov.b64 {%2,%3}, y;}"
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(b[0]), "r"(b[1]));
  }
}

// Hopper's larger shape in double precision, on `kAtOnce` independent sums.
template <int kAtOnce>
__global__ void __launch_bounds__(256) wide_double_products(double* out) {
#if __CUDA_ARCH__ >= 900
  double d[kAtOnce][4] = {};
  const double* in = out + threadIdx.x;
  const double a[] = {in[0], in[1], in[2], in[3]}, b[] = {in[4], in[5]};
  {
    Stopwatch stopwatch;
#pragma unroll 16
    for (int k = 0; k < kRounds * 16; ++k) {
      double(&sums)[4] = d[k % kAtOnce];
      asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 " USUAL ";"
                   : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
                   : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
    }
  }
  for (int i = 0; i < 4 * kAtOnce; ++i) out[threadIdx.x + i] = d[i / 4][i % 4];
#endif
}

// A tile of kSide by kSide products, with kFmas independent multiply-adds after each.
template <Type T, int kSide, int kFmas>
__global__ void __launch_bounds__(256) products(uint32_t* out) {
  uint32_t d[kSide * kSide][4] = {}, a[kSide][4], b[kSide][2];
  float others[8] = {};
  for (int i = 0; i < 4 * kSide; ++i) a[i / 4][i % 4] = out[threadIdx.x + i];
  for (int i = 0; i < 2 * kSide; ++i) b[i / 2][i % 2] = out[threadIdx.x + 32 + i];
  {
    Stopwatch stopwatch;
#pragma unroll 1
    for (int round = 0; round < kRounds; ++round) {
#pragma unroll
      for (int k = 0; k < 32; ++k) {
        const int i = k % (kSide * kSide);
        multiply<T>(d[i], a[i / kSide], b[i % kSide]);
        for (int f = 0; f < kFmas; ++f)
          asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(others[(k * kFmas + f) % 8]));
      }
    }
  }
  for (int i = 0; i < 4 * kSide * kSide; ++i) out[threadIdx.x + i] = d[i / 4][i % 4];
  for (int i = 0; i < kFmas * 8; ++i) out[threadIdx.x + 256 + i % 8] = others[i % 8];
}

__device__ uint32_t load_four(uint32_t address) {
  uint32_t r[4];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(address));
  return r[0] | r[3];
}

template <int kAtOnce>
__global__ void matrix_loads(uint32_t* out) {
  __shared__ uint4 rows[32 * kAtOnce];
  for (int i = threadIdx.x; i < 32 * kAtOnce; i += blockDim.x) rows[i] = {};
  uint32_t at = in_shared(rows + threadIdx.x % 32);
  {
    Stopwatch stopwatch;
#pragma unroll 8
    for (int round = 0; round < 8 * kRounds / kAtOnce; ++round) {
      uint32_t zero = 0;
      for (int i = 0; i < kAtOnce; ++i) zero |= load_four(at + 512 * i);
      at += zero;
    }
  }
  out[threadIdx.x] = at;
}

constexpr int kSlot = 640;  // in shared memory, for one copy

// A warp copies rows of `row` bytes that are 2 KiB apart, to rows that are `pitch` bytes apart.
// After each copy it loads kMatrices times four matrices.
template <int kBytes, bool kPastL1, int kMatrices>
__global__ void __launch_bounds__(512) copies(char* data, int row, int pitch, uint32_t mask) {
  const int lanes = row / kBytes, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const uint32_t own = in_shared(aligned_shared()) + warp * 8 * kSlot;
  const uint32_t to = own + lane / lanes * pitch + lane % lanes * kBytes;
  const char* from = data + (blockIdx.x * 131072 + lane / lanes * 2048 + lane % lanes * kBytes);
  uint32_t sum = 0;
  Stopwatch stopwatch;
#pragma unroll 2
  for (int round = 0; round < kRounds / 2; ++round) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const uint32_t along = ((round * 4 + i) * 16 + warp) * row & mask;
      const char* at = from + along % 2048 + along / 2048 * (32 / lanes * 2048) % 131072;
      if (kPastL1) {
        PTX("cp.async.cg.shared.global [%0], [%1], 16;",
            IN("r"(to + (round % 2 * 4 + i) * kSlot), "l"(at)));
      } else {
        PTX("cp.async.ca.shared.global [%0], [%1], %2;",
            IN("r"(to + (round % 2 * 4 + i) * kSlot), "l"(at), "n"(kBytes)));
      }
      for (int m = 0; m < kMatrices; ++m) sum |= load_four(own + lane * 16 + m % 4 * 512);
    }
    PTX("cp.async.commit_group; cp.async.wait_group 1;", ALONE);
  }
  PTX("cp.async.wait_all;", ALONE);
  if (sum == 0x12345678) data[0] = 1;
}

constexpr char kPerSubCore[] = "cycles a warp instruction on one sub-core";
constexpr char kPerSm[] = "cycles a warp instruction on one SM";

static uint32_t* out;

template <Type T, int kFmas = 0>
void product_rate(const std::string& name, int warps) {
  figure("mma." + name + ".interval", kPerSubCore, [&] {
    return cycles([&] { products<T, 4, kFmas><<<1, 128 * warps>>>(out); }) / (kRounds * 32 * warps);
  });
}

template <Type T>
void measure_product(const std::string& name) {
  figure("mma." + name + ".latency", "cycles",
         [&] { return cycles([&] { products<T, 1, 0><<<1, 32>>>(out); }) / (kRounds * 32); });
  product_rate<T>(name, 2);
}

template <int kBytes, bool kPastL1, int kMatrices = 0>
void copy_rate(const std::string& name, int row, int pitch, int blocks = 1, uint32_t mask = ~0U) {
  static char* data = zeroed<char>(131072 * size_t{kMaxSms});
  figure("cp.async." + name, kPerSm, [&] {
    return cycles([&] {
             check(launch_with_shared(copies<kBytes, kPastL1, kMatrices>, blocks, 512,
                                      16 * 8 * kSlot, data, row, pitch, mask));
           }) /
           (kRounds * 2 * 16);
  });
}

void measure_all() {
  out = zeroed<uint32_t>(2048);
  measure_product<Type::kHalf>("f16");
  measure_product<Type::kHalfShort>("f16_k8");
  measure_product<Type::kHalfSums>("f16_into_f16");
  measure_product<Type::kTf32>("tf32");
  measure_product<Type::kInt8>("s8");
  measure_product<Type::kDouble>("f64");
  if (attribute(cudaDevAttrComputeCapabilityMajor) >= 9) {
    auto* doubles = zeroed<double>(512);
    figure("mma.f64_m16n8k8.latency", "cycles", [&] {
      return cycles([&] { wide_double_products<1><<<1, 32>>>(doubles); }) / (kRounds * 16);
    });
    figure("mma.f64_m16n8k8.interval", kPerSubCore, [&] {
      return cycles([&] { wide_double_products<4><<<1, 256>>>(doubles); }) / (kRounds * 32);
    });
  }
  product_rate<Type::kHalf>("f16.one_warp", 1);
  product_rate<Type::kHalf, 2>("f16.and_2_fmas", 2);
  product_rate<Type::kHalf, 4>("f16.and_4_fmas", 2);
  product_rate<Type::kHalf, 8>("f16.and_8_fmas", 2);
  figure("ldmatrix.x4.latency", "cycles with the address",
         [] { return cycles([] { matrix_loads<1><<<1, 32>>>(out); }) / (8 * kRounds); });
  figure("ldmatrix.x4.interval", kPerSm,
         [] { return cycles([] { matrix_loads<8><<<1, 512>>>(out); }) / (8 * kRounds * 16); });
  figure("ldmatrix.x4.interval.one_sub_core", kPerSm,
         [] { return cycles([] { matrix_loads<8><<<1, 32>>>(out); }) / (8 * kRounds); });
  copy_rate<16, true>("rows_of_512B", 512, 512);
  copy_rate<16, true>("rows_of_128B", 128, 128);
  copy_rate<16, true>("rows_of_128B.padded", 128, 144);
  copy_rate<16, true>("rows_of_64B", 64, 64);
  copy_rate<16, true>("rows_of_64B.padded", 64, 80);
  copy_rate<16, true>("rows_of_32B", 32, 32);
  copy_rate<16, true, 4>("rows_of_128B.and_4_ldmatrix", 128, 128);
  copy_rate<16, true, 4>("rows_of_64B.and_4_ldmatrix", 64, 64);
  copy_rate<16, true, 4>("rows_of_64B.padded.and_4_ldmatrix", 64, 80);
  copy_rate<16, true>("rows_of_128B.all_sms", 128, 128, sm_count());
  copy_rate<16, true>("rows_of_64B.all_sms", 64, 64, sm_count());
  copy_rate<16, false>("through_l1.16B", 128, 128, 1, 4095);
  copy_rate<4, false>("through_l1.4B", 128, 128, 1, 4095);
  copy_rate<4, false, 4>("through_l1.4B.and_4_ldmatrix", 128, 128, 1, 4095);
}
