// The instructions of sm_120, against the PTX manual and the toolkit's conversions on the host. It
// prints the lines of the checks that fail.
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <random>

#define EXPECT(condition) \
  if (!(condition)) printf("line %d\n", __LINE__)

template <class T>
T* managed(size_t count) {
  T* array;
  cudaMallocManaged(&array, count * sizeof(T));
  return array;
}

__global__ void reverse_sectors(uint32_t* words) {
  uint32_t w[8];
  uint64_t d[4];
  uint32_t* own = words + 8 * threadIdx.x;
  asm volatile("ld.global.L2::evict_last.v8.b32 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8];"
               : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3]), "=r"(w[4]), "=r"(w[5]), "=r"(w[6]),
                 "=r"(w[7])
               : "l"(own)
               : "memory");
  asm volatile("st.global.v8.b32 [%8], {%7, %6, %5, %4, %3, %2, %1, %0};" ::"r"(w[0]), "r"(w[1]),
               "r"(w[2]), "r"(w[3]), "r"(w[4]), "r"(w[5]), "r"(w[6]), "r"(w[7]), "l"(own)
               : "memory");
  asm volatile("ld.global.v4.b64 {%0, %1, %2, %3}, [%4];"
               : "=l"(d[0]), "=l"(d[1]), "=l"(d[2]), "=l"(d[3])
               : "l"(own)
               : "memory");
  asm volatile("st.global.v4.b64 [%4], {%3, %2, %1, %0};" ::"l"(d[0]), "l"(d[1]), "l"(d[2]),
               "l"(d[3]), "l"(own)
               : "memory");
}

__global__ void arithmetic(float one) {
  const auto pair = [](float low, float high) {
    return uint64_t{__float_as_uint(high)} << 32 | __float_as_uint(low);
  };
  const uint64_t a = pair(one, 3), b = pair(0x1p-30F, -2);
  uint64_t wide;
  float result;
  asm("add.rp.f32x2 %0, %1, %2;" : "=l"(wide) : "l"(a), "l"(b));
  EXPECT(wide == pair(1 + 0x1p-23F, 1));
  asm("sub.f32x2 %0, %1, %2;" : "=l"(wide) : "l"(a), "l"(b));
  EXPECT(wide == pair(1, 5));
  asm("mul.ftz.f32x2 %0, %1, %2;" : "=l"(wide) : "l"(pair(0x1p-100F, 3 * one)), "l"(b));
  EXPECT(wide == pair(0, -6));
  asm("fma.rn.f32x2 %0, %1, %2, %1;" : "=l"(wide) : "l"(a), "l"(b));
  EXPECT(wide == pair(1, -3));
  asm("max.abs.f32 %0, %1, %2, %3;" : "=f"(result) : "f"(one), "f"(-5.F), "f"(NAN));
  EXPECT(result == 5);
  asm("min.NaN.f32 %0, %1, %2, %3;" : "=f"(result) : "f"(one), "f"(-5.F), "f"(NAN));
  EXPECT(isnan(result));
  asm("sub.f32.bf16 %0, %1, %2;" : "=f"(result) : "h"(uint16_t{0x4040}), "f"(one));
  EXPECT(result == 2);
  asm("fma.rn.f32.f16 %0, %1, %1, %2;" : "=f"(result) : "h"(uint16_t{0x4200}), "f"(one));
  EXPECT(result == 10);
}

// On the GPU each is one instruction.
__host__ __device__ void convert(float2 given, uint32_t* out) {
  const auto bits = [](__half2_raw pair) { return uint32_t{pair.y} << 16 | pair.x; };
  out[0] = __nv_cvt_float2_to_fp4x2(given, __NV_E2M1, cudaRoundNearest);
  out[1] = __nv_cvt_float2_to_fp6x2(given, __NV_E2M3, cudaRoundNearest);
  out[2] = __nv_cvt_float2_to_fp6x2(given, __NV_E3M2, cudaRoundNearest);
  out[3] = bits(__nv_cvt_fp4x2_to_halfraw2(out[0], __NV_E2M1));
  out[4] = bits(__nv_cvt_fp6x2_to_halfraw2(out[1], __NV_E2M3));
  out[5] = bits(__nv_cvt_fp6x2_to_halfraw2(out[2], __NV_E3M2));
  out[6] = __nv_cvt_float2_to_e8m0x2(given, __NV_SATFINITE, cudaRoundPosInf);
  out[7] = __nv_cvt_float2_to_e8m0x2(given, __NV_NOSAT, cudaRoundZero);
  const __nv_bfloat162_raw scales = __nv_cvt_e8m0x2_to_bf162raw(out[7]);
  out[8] = uint32_t{scales.y} << 16 | scales.x;
  out[9] = __nv_cvt_bfloat162raw_to_e8m0x2(scales, __NV_NOSAT, cudaRoundPosInf);
}

__global__ void convert_all(const float2* given, uint32_t* out) {
  convert(given[threadIdx.x], out + 10 * threadIdx.x);
}

void conversions() {
  constexpr int kCount = 1024;
  float2* given = managed<float2>(kCount);
  uint32_t* found = managed<uint32_t>(10 * kCount);
  const float odd[] = {0, -0.F, NAN, INFINITY, -INFINITY, 1e-40F, 3e38F, 0x1p-127F};
  for (int i = 0; i < kCount; ++i)
    given[i] = {(i - 512) / 16.F, i < 8 ? odd[i] : (i - 512) / 512.F};
  convert_all<<<1, kCount>>>(given, found);
  cudaDeviceSynchronize();
  for (int i = 0; i < kCount; ++i) {
    uint32_t wanted[10];
    convert(given[i], wanted);
    for (int j = 0; j < 10; ++j) {
      if (found[10 * i + j] != wanted[j])
        printf("conversion %d of %g, %g: %x, not %x\n", j, given[i].x, given[i].y,
               found[10 * i + j], wanted[j]);
    }
  }
}

// Each lane's registers.
struct Fragments {
  uint32_t a[4], b[2], a_scales, b_scales;
  float d[4];
};

#define PRODUCT(name, instruction, scales)                                                       \
  __global__ void name(Fragments* all) {                                                         \
    Fragments& f = all[threadIdx.x];                                                             \
    asm volatile("mma.sync.aligned.row.col" instruction                                          \
                 " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3}" scales ";"    \
                 : "+f"(f.d[0]), "+f"(f.d[1]), "+f"(f.d[2]), "+f"(f.d[3])                        \
                 : "r"(f.a[0]), "r"(f.a[1]), "r"(f.a[2]), "r"(f.a[3]), "r"(f.b[0]), "r"(f.b[1]), \
                   "r"(f.a_scales), "r"(f.b_scales));                                            \
  }
PRODUCT(unscaled, ".m16n8k32.kind::f8f6f4.f32.e2m1.e3m2.f32", "")
PRODUCT(one_block, ".m16n8k32.kind::mxf8f6f4.block_scale.f32.e2m1.e3m2.f32.ue8m0",
        ", %10, {3, 1}, %11, {3, 2}")
PRODUCT(two_blocks, ".m16n8k64.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0",
        ", %10, {2, 1}, %11, {2, 2}")
PRODUCT(four_blocks, ".m16n8k64.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3",
        ", %10, {0, 1}, %11, {0, 2}")

void product(void (*kernel)(Fragments*), int blocks) {
  std::mt19937 chance(blocks);
  Fragments* f = managed<Fragments>(32);
  const int depth = blocks > 1 ? 64 : 32, width = 256 / depth,
            first_byte = blocks == 0 ? 0 : 4 - blocks;
  for (int lane = 0; lane < 32; ++lane) {
    for (uint32_t& word : f[lane].a) word = chance() & (blocks > 1 ? ~0U : 0x3C3C3C3C);
    for (uint32_t& word : f[lane].b) word = chance() & (blocks > 1 ? ~0U : 0x3F3F3F3F);
    for (uint32_t* word : {&f[lane].a_scales, &f[lane].b_scales})
      *word =
          blocks == 4 ? 0x30303030 + (chance() & 0x0C0C0C0C) : 0x7E7E7E7E + (chance() & 0x01010101);
    for (float& sum : f[lane].d) sum = lane;
  }
  kernel<<<1, 32>>>(f);
  cudaDeviceSynchronize();
  const auto four_bits = [](uint32_t bits) {
    return float(__half(__nv_cvt_fp4_to_halfraw(bits & 15, __NV_E2M1)));
  };
  const auto scale = [&](uint32_t word, int k) {
    const uint8_t byte = word >> 8 * (first_byte + k * blocks / depth);
    return blocks == 0   ? 1
           : blocks == 4 ? float(__half(__nv_cvt_fp8_to_halfraw(byte, __NV_E4M3)))
                         : std::ldexp(1.F, byte - 127);
  };
  for (int i = 0; i < 16 * 8; ++i) {
    const int row = i / 8, column = i % 8, lane = row % 8 * 4 + column / 2;
    double sum = lane;
    for (int k = 0; k < depth; ++k) {
      const int bit = k * width, half = bit / 128, quarter = bit / 32 % 4;
      const uint32_t a = f[row % 8 * 4 + quarter].a[2 * half + row / 8] >> bit % 32,
                     b = f[column * 4 + quarter].b[half] >> bit % 32;
      sum += (blocks > 1
                  ? four_bits(a) * four_bits(b)
                  : four_bits(a >> 2) * float(__half(__nv_cvt_fp6_to_halfraw(b & 63, __NV_E3M2)))) *
             scale(f[row % 8 * 4 + 2 + row / 8].a_scales, k) * scale(f[column * 4 + 2].b_scales, k);
    }
    EXPECT(f[lane].d[row / 8 * 2 + column % 2] == sum);
  }
}

int main() {
  uint32_t* words = managed<uint32_t>(8 * 40);
  for (int i = 0; i < 8 * 40; ++i) words[i] = i;
  reverse_sectors<<<1, 40>>>(words);
  arithmetic<<<1, 1>>>(1);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  for (int i = 0; i < 8 * 40; ++i) EXPECT(words[i] == (i ^ 1));
  conversions();
  product(unscaled, 0);
  product(one_block, 1);
  product(two_blocks, 2);
  product(four_blocks, 4);
  EXPECT(cudaGetLastError() == cudaSuccess);
  reverse_sectors<<<1, 1>>>(words + 4);
  EXPECT(cudaDeviceSynchronize() == cudaErrorMisalignedAddress);
  puts("done");
}
