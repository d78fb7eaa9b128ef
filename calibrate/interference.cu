// Whether accesses wait for others that have nothing to do with them.
#include "accesses.h"

constexpr int kCount = 512;
__device__ long long quick_cycles;

// Warp 0 rereads a few lines, from L1 or from L2, while warp `other` reads from DRAM.
template <bool kFromL1>
__global__ void beside_misses(const uint32_t* near, const uint32_t* far, int other,
                              uint32_t nothing) {
  __shared__ volatile bool is_done;
  is_done = false;
  __syncthreads();
  if (threadIdx.x == other * 32) {
    for (int i = 0; i < 8 * kCount && !is_done; ++i) far += 33 * 32 + (*far & nothing);
    if (far == nullptr) quick_cycles = 0;
  }
  if (threadIdx.x != 0) return;
  long long start = 0;
#pragma unroll 1
  for (int i = -16; i < kCount; ++i) {
    if (i == 0) start = clock64();
    const uint32_t* at = near + (i & 15) * 33 * 32;
    near += (kFromL1 ? __ldca(at) : __ldcg(at)) & nothing;
  }
  is_done = near != nullptr;
  quick_cycles = near != nullptr ? clock64() - start : 0;
}

// A load of the word beside one that was just stored to, in sectors that L2 has or has not.
__global__ void load_after_store(uint32_t* words, uint32_t nothing) {
  Stopwatch stopwatch;
#pragma unroll 1
  for (int i = 0; i < kCount; ++i) {
    words[1] = 0;
    words += 33 * 32 + (__ldcg(words) & nothing);
  }
  if (words == nullptr) quick_cycles = 0;
}

// Every thread gathers words at random, and one in `rarity` of its accesses also stores one.
// `rarity` is 0 or a power of two.
__global__ void gather_and_store(uint32_t* words, uint32_t mask, uint32_t rarity,
                                 uint32_t nothing) {
  uint32_t state = scramble(blockIdx.x * blockDim.x + threadIdx.x);
  Stopwatch stopwatch;
  if (threadIdx.x % 16 == 0) {
#pragma unroll 1
    for (int i = 0; i < 32; ++i) {
      state = state * 747796405 + 2891336453;
      uint32_t* at = words + (state >> 8 & mask);
      const uint32_t value = *at & nothing;
      if (rarity != 0 && (state >> 28 & rarity - 1) == value) *at = 0;
      state += value;
    }
  }
  if (state == nothing + 1 && mask == 0) quick_cycles = 0;
}

// Four lanes of each warp load a word at random, and `storing` of them store one to `target`. The
// stores cost more if the loads make copies of their lines in the other partition.
__global__ void gather_and_scatter(const uint32_t* source, uint32_t* target, uint32_t storing,
                                   uint32_t seed) {
  uint32_t state = scramble(blockIdx.x * blockDim.x + threadIdx.x + seed);
  Stopwatch stopwatch;
  if (threadIdx.x % 32 < 4) {
#pragma unroll 1
    for (int i = 0; i < 32; ++i) {
      state = state * 747796405 + 2891336453 + __ldcg(source + (state >> 12));
      if (threadIdx.x % 32 < storing) __stwb(target + (scramble(state) >> 12), 0);
    }
  }
  if (state == 1 && seed == 0) quick_cycles = 0;
}

static void scatters(uint32_t* source) {
  uint32_t seed = 0;
  for (const auto& [where, target] :
       {std::pair{"same", source}, {"other", zeroed<uint32_t>(kMiB)}}) {
    for (const uint32_t storing : {1, 4}) {
      figure("scatter." + std::to_string(storing) + "_in_4_to_" + where + "_array",
             "cycles a round", [&, target = target] {
               return cycles([&] {
                        gather_and_scatter<<<all_blocks(), 1024>>>(source, target, storing,
                                                                   seed += kMiB);
                      }) /
                      32;
             });
    }
  }
}

void measure_all() {
  constexpr size_t kWords = 5 * kMiB;
  auto* near = zeroed<uint32_t>(kMiB);
  uint32_t* far = nullptr;
  check(cudaMalloc(&far, 48 * kWords * sizeof *far));
  auto next_cold = [&, used = 0]() mutable { return far + used++ % 48 * kWords; };
  for (const auto& [who, other] :
       {std::pair{"alone", 8}, {"other_sub_core", 1}, {"same_sub_core", 4}}) {
    for (const bool from_l1 : {true, false}) {
      figure(std::string(from_l1 ? "beside_misses.l1_hit." : "beside_misses.l2_hit.") + who,
             "cycles", [&, other = other] {
               return median([&] {
                 (from_l1 ? beside_misses<true> : beside_misses<false>)<<<1, 256>>>(
                     near, next_cold(), other, 0);
                 long long taken = 0;
                 check(cudaMemcpyFromSymbol(&taken, quick_cycles, sizeof taken));
                 return 1.0 * taken / kCount;
               });
             });
    }
  }
  figure("load_after_store.in_l2", "cycles",
         [&] { return cycles([&] { load_after_store<<<1, 1>>>(near, 0); }) / kCount; });
  figure("load_after_store.in_dram", "cycles",
         [&] { return cycles([&] { load_after_store<<<1, 1>>>(next_cold(), 0); }) / kCount; });
  for (const uint32_t rarity : {0, 8, 1}) {
    figure("gather.storing_one_in_" + std::to_string(rarity), "cycles a round", [&] {
      return cycles([&] { gather_and_store<<<all_blocks(), 1024>>>(near, kMiB - 1, rarity, 0); }) /
             32;
    });
  }
  scatters(near);
}
