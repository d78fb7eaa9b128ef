// The power of loads and stores at each level of memory.
#include "power.h"

constexpr int kUnroll = 8;
constexpr size_t kMiB = 1 << 20;

// A turn has 32 loads, at `pitch` bytes from lane to lane. Those from L1 need half a logic
// instruction each, or the assembler would drop them.
template <bool kIsShared>
__global__ void __launch_bounds__(kThreads) in_sm(uint32_t* words, int turns, int pitch) {
  __shared__ uint32_t tile[8192];
  for (int i = threadIdx.x; i < 8192; i += kThreads) tile[i] = words[i];
  __syncthreads();
  const uint32_t offset = threadIdx.x % 32 * pitch + threadIdx.x / 32 * 128;
  uint32_t values[kUnroll] = {};
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
    const uint32_t* const global = words + offset / 4 + turn % 2 * 32;
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      uint32_t& value = values[i % kUnroll];
      value = kIsShared ? static_cast<volatile uint32_t*>(tile)[offset / 4 + 160 * i]
                        : value ^ __ldca(global + 160 * i);
    }
  }
  for (const uint32_t value : values) keep(value, words);
}

enum class Kind { kLoad, kStore, kReduce };
constexpr int kInOrder = 1024;  // Whole blocks go together, and sweep the memory.

// So many lanes go together, to a new random place in each turn. Each moves 16 bytes, or 4 in a
// reduction. A load needs two logic instructions.
template <Kind K, int kTogether>
__global__ void __launch_bounds__(1024) beyond_sm(uint32_t* words, int turns, uint32_t mask) {
  constexpr uint32_t kBytes = K == Kind::kReduce ? 4 : 16;
  const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  uint4 values[kUnroll];
  for (int i = 0; i < kUnroll; ++i)
    values[i] = reinterpret_cast<uint4*>(words)[(thread + 4096 * i) % 65536];
  uint32_t place = scramble(thread / kTogether + 1);
  mask &= ~(kTogether * kBytes - 1);
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn, place = place * 747796405 + 2891336453) {
    const uint32_t offset = kTogether == kInOrder
                                ? (turn * gridDim.x + blockIdx.x) * 1024 * kBytes * kUnroll
                                : place >> 2;
    char* const first =
        reinterpret_cast<char*>(words) + (offset & mask) + thread % kTogether * kBytes;
#pragma unroll
    for (int i = 0; i < kUnroll; ++i) {
      auto* const at = reinterpret_cast<uint4*>(first + 1024 * kBytes * i);
      uint4& own = values[i];
      if (K == Kind::kLoad) {
        const uint4 got = __ldcg(at);
        own.x ^= got.x ^ got.y;
        own.z ^= got.z ^ got.w;
      }
      if (K == Kind::kStore) __stwb(at, own);
      if (K == Kind::kReduce) asm volatile("red.global.add.u32 [%1], %0;" ::"r"(own.x), "l"(at));
    }
  }
  for (const uint4& own : values) keep(own.x ^ own.z, words);
}

template <bool kIsShared>
auto in_sm_launcher(int pitch) {
  return [=](int turns) { in_sm<kIsShared><<<sm_count(), kThreads>>>(inputs(), turns, pitch); };
}

// With `has_random` it is measured on random data too.
template <Kind K, int kTogether>
void measure(const std::string& name, int sms, size_t footprint, int turns, bool has_random) {
  const double sectors = sms * 1024.0 * kUnroll * (K == Kind::kReduce ? 4 : 16) / 32;
  const auto launch = [=](int turns) {
    beyond_sm<K, kTogether><<<sms, 1024>>>(inputs(), turns, footprint - 1);
  };
  load(name + ".zeros", "sectors a ns", sectors, turns, launch, Data::kZeros, footprint + kMiB);
  if (has_random)
    load(name + ".random", "sectors a ns", sectors, turns, launch, Data::kBits, footprint + kMiB);
}

void measure_all() {
  if (runs > 1 && !energy_counter().exists()) return;
  const int sms = sm_count();
  const double accesses = sms * kThreads;
  loads("shared_load", kInstructions, accesses, 4000, in_sm_launcher<true>(4), Data::kBits);
  loads("shared_broadcast", kInstructions, accesses, 4000, in_sm_launcher<true>(0), Data::kBits);
  load("l1_load.zeros", kInstructions, accesses, 4000, in_sm_launcher<false>(4));
  load("l1_scattered_load.zeros", kInstructions, accesses, 500, in_sm_launcher<false>(160));

  size_t in_l2 = kMiB;
  while (in_l2 * 6 <= attribute(cudaDevAttrL2CacheSize)) in_l2 *= 2;
  measure<Kind::kLoad, 32>("l2_load", sms, in_l2, 320, true);
  measure<Kind::kLoad, 2>("l2_scattered_load", sms, in_l2, 200, false);
  measure<Kind::kStore, 32>("l2_store", sms, in_l2 / 2, 200, true);
  measure<Kind::kReduce, 32>("l2_reduce", sms, in_l2 / 2, 400, false);

  // A few SMs keep DRAM well below its peak, and so the board below its limit.
  constexpr size_t kInDram = kInputBytes - kMiB;
  measure<Kind::kLoad, kInOrder>("dram_full_load", sms, kInDram, 200, false);
  measure<Kind::kLoad, kInOrder>("dram_load", sms / 6, kInDram, 800, true);
  measure<Kind::kStore, kInOrder>("dram_store", sms / 4, kInDram, 500, true);
  measure<Kind::kLoad, 4>("dram_scattered_load", sms / 6, kInDram, 400, false);
}
