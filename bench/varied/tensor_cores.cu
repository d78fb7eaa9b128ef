// Products on the tensor cores, fed by `cp.async` and `ldmatrix` through three stages.
#define WORKLOAD_NAME "tensor_cores"
#include "elementwise.h"

#include <cuda_fp16.h>

constexpr int kTile = 64, kStages = 3, kRowBytes = 64, kPitch = kRowBytes + 16;

__device__ void accumulate(float (&d)[4], const uint32_t (&a)[4], const uint32_t* b) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__device__ void accumulate(int (&d)[4], const uint32_t (&a)[4], const uint32_t* b) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__device__ void load_tiles(uint32_t (&tiles)[4], uint32_t address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(tiles[0]), "=r"(tiles[1]), "=r"(tiles[2]), "=r"(tiles[3])
               : "r"(address));
}

// Four warps, each with 32 by 32 results.
template <class In, class Out>
__global__ void pipelined_gemm(const In* a, const In* b, Out* c, int n) {
  __shared__ __align__(16) char stages[kStages][2 * kTile][kPitch];
  const int lane = threadIdx.x % 32, row = threadIdx.x / 64 * 32,
            column = threadIdx.x / 32 % 2 * 32;
  const int turns = n * sizeof(In) / kRowBytes;
  const auto at = [&](int turn, int line, int byte) -> uint32_t {
    return __cvta_generic_to_shared(&stages[turn % kStages][line][byte]);
  };
  const auto fetch = [&](int turn) {
    for (int line = threadIdx.x / 4; turn < turns && line < 2 * kTile; line += 32) {
      const In* from = line < kTile ? a + (blockIdx.y * kTile + line) * n
                                    : b + (blockIdx.x * kTile + line - kTile) * n;
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(at(turn, line, lane % 4 * 16)),
                   "l"(reinterpret_cast<const char*>(from) + turn * kRowBytes + lane % 4 * 16));
    }
    asm volatile("cp.async.commit_group;");
  };
  Out sums[2][4][4] = {};
  fetch(0), fetch(1);
  for (int turn = 0; turn < turns; ++turn) {
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    fetch(turn + 2);
#pragma unroll
    for (int byte = 0; byte < kRowBytes; byte += 32) {
      uint32_t left[2][4], right[2][4];
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        load_tiles(left[i], at(turn, row + 16 * i + lane % 16, byte + lane / 16 * 16));
        load_tiles(right[i], at(turn, kTile + column + 16 * i + lane / 16 * 8 + lane % 8,
                                byte + lane / 8 % 2 * 16));
      }
#pragma unroll
      for (int i = 0; i < 8; ++i)
        accumulate(sums[i / 4][i % 4], left[i / 4], &right[i % 4 / 2][i % 2 * 2]);
    }
  }
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    c[(blockIdx.y * kTile + row + i / 16 * 16 + i / 2 % 2 * 8 + lane / 4) * n + blockIdx.x * kTile +
      column + i / 4 % 4 * 8 + lane % 4 * 2 + i % 2] = sums[i / 16][i / 4 % 4][i % 4];
  }
}

template <class In, class Out>
void multiply(Checker& check, int n) {
  Rng rng(8);
  const Mirrored a(rng.integers<In>(n * n, 8)), b(rng.integers<In>(n * n, 8));
  DeviceBuffer<Out> c(n * n);
  pipelined_gemm<<<dim3(n / kTile, n / kTile), 128>>>(a.device.ptr, b.device.ptr, c.ptr, n);
  finish_kernels();
  check_product(check, a.host, b.host, c.download(), n, 0);
}

int main() {
  Checker check;
  multiply<__half, float>(check, 1280);
  multiply<__half, float>(check, 256);
  multiply<int8_t, int>(check, 1536);
  return check.report();
}
