// Kernels that keep the tensor cores busy, for their power and for what they do to the clock.
#pragma once

#include "hopper.h"

enum class Product { kHalf, kTf32, kInt8, kDouble, kWarpgroup };

// A warp's turn at the tensor core, with its operands.
template <Product P>
struct Products {
  // In units of 1024 multiply-adds of halves, or their like.
  static constexpr int kWork = P == Product::kWarpgroup ? 4 * 32
                               : P == Product::kDouble  ? 16 * 4
                                                        : 16 * 2;

  __device__ explicit Products(const uint32_t* words) {
    for (int i = 0; i < 16; ++i) a[i / 4][i % 4] = words[threadIdx.x * 32 + i];
    for (int i = 0; i < 8; ++i) b[i / 2][i % 2] = words[threadIdx.x * 32 + 16 + i];
  }

  __device__ void multiply() {
    if constexpr (P == Product::kWarpgroup) {
      multiply_in_warpgroup();
    } else {
#pragma unroll
      for (int i = 0; i < 16; ++i) multiply(d + 4 * i, a[i / 4], b[i % 4]);
    }
  }

  __device__ uint32_t finish() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if (P == Product::kWarpgroup) PTX("wgmma.wait_group.sync.aligned 0;", ALONE);
#endif
    uint32_t all = 0;
#pragma unroll
    for (uint32_t& sum : d) {
      asm volatile("" : "+r"(sum)::"memory");
      all ^= sum;
    }
    return all;
  }

  uint32_t d[64] = {}, a[4][4], b[4][2];

 private:
  __device__ static void multiply(uint32_t* d, const uint32_t* a, const uint32_t* b) {
#define MMA(text)                                               \
  asm volatile(text                                             \
               : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
#define USUAL " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
    if (P == Product::kHalf) MMA("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32" USUAL);
    if (P == Product::kTf32) MMA("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32" USUAL);
    if (P == Product::kInt8) MMA("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32" USUAL);
    if (P == Product::kDouble) {
      MMA("{.reg .f64 x, y, a, b; mov.b64 x, {%0,%1}; mov.b64 y, {%2,%3}; mov.b64 a, {%4,%5};"
          "mov.b64 b, {%8,%9}; mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {x,y}, {a}, {b}, "
          "{x,y}; mov.b64 {%0,%1}, x; mov.b64 {%2,%3}, y;}");
    }
  }

  // Four steps through two tiles of 128 rows in shared memory.
  __device__ void multiply_in_warpgroup() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define EIGHT(i)                                                                              \
  "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3]), "+r"(d[i + 4]), "+r"(d[i + 5]), \
      "+r"(d[i + 6]), "+r"(d[i + 7])
#define THIRTY_TWO(i) EIGHT(i), EIGHT(i + 8), EIGHT(i + 16), EIGHT(i + 24)
#define TEN(tens)                                                                         \
  "%" #tens "0, %" #tens "1, %" #tens "2, %" #tens "3, %" #tens "4, %" #tens "5, %" #tens \
  "6, %" #tens "7, %" #tens "8, %" #tens "9, "
    const uint64_t tile = in_shared(aligned_shared()) >> 4 | uint64_t{64} << 32 | uint64_t{1} << 62;
    PTX("wgmma.fence.sync.aligned;", ALONE);
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      PTX("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" TEN() TEN(1) TEN(2) TEN(3) TEN(4)
              TEN(5) "%60, %61, %62, %63}, %64, %65, 1, 1, 1, 0, 0;",
          : THIRTY_TWO(0), THIRTY_TWO(32)
          : "l"(tile + 2 * k), "l"(tile + 1024 + 2 * k));
    }
    PTX("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;", ALONE);
#endif
  }
};

constexpr int kTileBytes = 32768;

__device__ inline void load_tiles(const uint32_t* words) {
  for (int i = threadIdx.x; i < kTileBytes / 4; i += blockDim.x)
    reinterpret_cast<uint32_t*>(aligned_shared())[i] = words[i];
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  PTX("fence.proxy.async;", ALONE);
#endif
  __syncthreads();
}
