// Warpgroup products, alone and beside other work of their SM.
#include "hopper.h"
#include "measure.h"

constexpr int kTurns = 100;
constexpr int kShared = 98304;

#define EIGHT(i)                                                                              \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), \
      "+f"(d[i + 6]), "+f"(d[i + 7])
#define THIRTY_TWO(i) EIGHT(i), EIGHT(i + 8), EIGHT(i + 16), EIGHT(i + 24)
#define TEN(tens)                                                                         \
  "%" #tens "0, %" #tens "1, %" #tens "2, %" #tens "3, %" #tens "4, %" #tens "5, %" #tens \
  "6, %" #tens "7, %" #tens "8, %" #tens "9, "
#define WGMMA(n) "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.f16.f16 "
#define SUMS_64 "{" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) "%60, %61, %62, %63}"

template <int kN, bool kFromRegisters>
__device__ void multiply(float (&d)[64], uint64_t tile, uint32_t a) {
  if (kN == 16)
    PTX(WGMMA(16) "{%0, %1, %2, %3, %4, %5, %6, %7}, %8, %8, 1, 1, 1, 0, 0;",
        : EIGHT(0)
        : "l"(tile));
  if (kN == 64) {
    PTX(WGMMA(64) "{" TEN() TEN(1) TEN(2) "%30, %31}, %32, %32, 1, 1, 1, 0, 0;",
        : THIRTY_TWO(0)
        : "l"(tile));
  }
  if (kN == 128 && !kFromRegisters)
    PTX(WGMMA(128) SUMS_64 ", %64, %64, 1, 1, 1, 0, 0;",
        : THIRTY_TWO(0), THIRTY_TWO(32)
        : "l"(tile));
  if (kN == 128 && kFromRegisters) {
    PTX(WGMMA(128) SUMS_64 ", {%65, %65, %65, %65}, %64, 1, 1, 1, 0;",
        : THIRTY_TWO(0), THIRTY_TWO(32)
        : "l"(tile), "r"(a));
  }
}

enum class Beside { kNothing, kFmas, kWideFmas, kExponentials, kSharedLoads, kBulkLoads };

// For each product of 64 cycles, a last warpgroup does so much other work.
template <Beside B>
__device__ void work_beside(float* out, int products) {
  __shared__ Mbarrier barriers[4];
  if constexpr (B == Beside::kBulkLoads) {
    if (threadIdx.x % 128 != 0) return;
    for (Mbarrier& barrier : barriers) barrier.init(1);
#pragma unroll 4
    for (uint32_t turn = 0; turn < products / 4 + 4; ++turn) {
      Mbarrier& barrier = barriers[turn % 4];
      if (turn >= 4) barrier.wait((turn / 4 - 1) % 2);
      if (turn >= products / 4) continue;
      barrier.arrive_expecting(16384);
      PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 16384, "
          "[%2];",
          IN("r"(in_shared(aligned_shared()) + 32768 + turn % 4 * 16384),
             "l"(out + 4096 * (1 + turn % 4)), "r"(barrier.address())));
    }
  } else {
    float x[24];
    for (int i = 0; i < 24; ++i) x[i] = out[i];
    const uint32_t own = in_shared(aligned_shared()) + 32768 + threadIdx.x % 128 * 4;
#pragma unroll 4
    for (int turn = 0; turn < products; ++turn) {
#pragma unroll
      for (int i = 0; i < 48; ++i) {
        if (B == Beside::kFmas) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(x[i % 8]));
        if (B == Beside::kWideFmas && i < 32)
          asm volatile("fma.rn.f32 %0, %1, %2, %0;"
                       : "+f"(x[i % 8])
                       : "f"(x[8 + i % 8]), "f"(x[16 + i % 8]));
        if (B == Beside::kExponentials && i < 6)
          asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(x[i]));
        if (B == Beside::kSharedLoads && i < 8)
          asm volatile("ld.volatile.shared.f32 %0, [%1];" : "=f"(x[i]) : "r"(own + 512 * i));
      }
    }
    for (int i = 0; i < 8; ++i) out[i] = x[i];
  }
}

// Each turn has kBatch products, and waits for all turns but the last kAhead.
template <int kN, int kBatch, int kAhead, bool kFromRegisters, Beside B>
__global__ void __launch_bounds__(384) products(float* out, int warpgroups) {
  float d[64] = {};
  const uint64_t tile = in_shared(aligned_shared()) >> 4 | uint64_t{64} << 32 | uint64_t{1} << 62;
  const uint32_t a = __float_as_uint(out[0]);
  Stopwatch watch;
  if (B != Beside::kNothing && __shfl_sync(~0U, threadIdx.x / 128, 0) == warpgroups)
    return work_beside<B>(out, kTurns * kBatch * warpgroups);
  for (int turn = 0; turn < kTurns; ++turn) {
    PTX("wgmma.fence.sync.aligned;", ALONE);
#pragma unroll
    for (int i = 0; i < kBatch; ++i) multiply<kN, kFromRegisters>(d, tile, a);
    PTX("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned %0;", IN("n"(kAhead)));
  }
  PTX("wgmma.wait_group.sync.aligned 0;", ALONE);
#pragma unroll
  for (int i = 0; i < kN / 2; ++i) asm volatile("" : "+f"(d[i])::"memory");
  for (int i = 0; i < kN / 2; ++i) out[i] = d[i];
}

template <int kN, int kBatch, int kAhead = 0, bool kFromRegisters = false,
          Beside B = Beside::kNothing>
void measure(const std::string& name, int warpgroups = 1) {
  static float* out = zeroed<float>(kShared);
  figure("wgmma." + name, "cycles a turn", [&] {
    const int threads = 128 * (warpgroups + (B != Beside::kNothing));
    return cycles([&] {
             check(launch_clusters(products<kN, kBatch, kAhead, kFromRegisters, B>, 1, 1, threads,
                                   kShared, out, warpgroups));
           }) /
           kTurns;
  });
}

void measure_all() {
  measure<16, 1>("n16.alone");
  measure<16, 16>("n16.batch_of_16");
  measure<64, 1>("n64.alone");
  measure<64, 16>("n64.batch_of_16");
  measure<128, 1>("n128.alone");
  measure<128, 16>("n128.batch_of_16");
  measure<128, 1, 0, true>("n128.from_registers.alone");
  measure<128, 16, 0, true>("n128.from_registers.batch_of_16");
  measure<128, 4, 1>("n128.batches_of_4");
  measure<128, 4, 1>("n128.two_warpgroups", 2);
  measure<64, 4, 1>("n64.two_warpgroups", 2);
  measure<128, 4, 1, false, Beside::kFmas>("beside.48_fmas", 2);
  measure<128, 4, 1, false, Beside::kWideFmas>("beside.32_fmas_of_three", 2);
  measure<128, 4, 1, false, Beside::kExponentials>("beside.6_exponentials", 2);
  measure<128, 4, 1, false, Beside::kSharedLoads>("beside.32_shared_loads", 2);
  measure<128, 4, 1, false, Beside::kBulkLoads>("beside.4KiB_of_bulk_loads", 2);
}
