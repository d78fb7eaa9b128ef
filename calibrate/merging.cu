// Accesses that meet on one line: which of them are merged, and what loads lose to stores.
#include "accesses.h"

// Each warp stores again and again to `lines` lines of its own, `lanes` words of each.
__global__ void own_lines(uint32_t* words, int lines, int lanes, int count) {
  uint32_t* own = words + (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 32 * 8 + threadIdx.x % 32;
  Stopwatch stopwatch;
  if (threadIdx.x % 32 < lanes) {
#pragma unroll 4
    for (int i = 0; i < count; ++i) __stwb(own + (i & lines - 1) * 32, i);
  }
  __threadfence();
}

// Each thread fills a row of its own word by word, so that four stores in turn meet in a line.
__global__ void own_rows(uint32_t* words, int count) {
  uint32_t* own = words + (blockIdx.x * blockDim.x + threadIdx.x) * 64;
  Stopwatch stopwatch;
#pragma unroll 8
  for (int i = 0; i < count; ++i) __stwb(own + i % 64, i);
  __threadfence();
}

// Each `sharing` blocks read the same lines in the same order.
__global__ void __launch_bounds__(1024) same_lines(const uint4* data, int sharing, uint32_t* out) {
  const uint4* own = data + blockIdx.x / sharing * 8192 + threadIdx.x;
  uint32_t zero = 0;
  Stopwatch stopwatch;
#pragma unroll 1
  for (int round = 0; round < 8; ++round, own += zero) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const uint4 value = __ldcg(own + i * 1024);
      zero |= value.x | value.y | value.z | value.w;
    }
  }
  if (own == nullptr) *out = 1;
}

// Each warp loads words at random, and after each stores to a word that all warps share.
__global__ void beside_a_flag(uint32_t* words, uint32_t* flag, int period) {
  uint32_t state = scramble(blockIdx.x * blockDim.x + threadIdx.x);
  Stopwatch stopwatch;
#pragma unroll 1
  for (int i = 0; i < 16 && threadIdx.x % 8 == 0; ++i) {
    state = state * 747796405 + 2891336453 + __ldcg(words + (state >> 12));
    if ((i + threadIdx.x / 32) % period == 0) __stwb(flag, 0);
  }
  if (state == 1) *flag = 0;
  __threadfence();
}

void measure_all() {
  char* data = zeroed<char>(32 * kMiB);
  auto* words = reinterpret_cast<uint32_t*>(data);
  constexpr char kPerSm[] = "cycles a warp instruction on one SM";
  for (const int lanes : {1, 32}) {
    for (const auto [lines, warps] : {std::pair{1, 1}, {1, 32}, {8, 32}}) {
      figure("store_again." + std::to_string(4 * lanes) + "B." + std::to_string(warps) + "_warps." +
                 std::to_string(lines) + "_lines",
             kPerSm, [&, lines = lines, warps = warps] {
               const int count = 8192 / warps;
               return cycles([&] { own_lines<<<1, 32 * warps>>>(words, lines, lanes, count); }) /
                      8192;
             });
    }
  }
  figure("store_again.own_rows", kPerSm,
         [&] { return cycles([&] { own_rows<<<1, 256>>>(words, 128); }) / 1024; });
  const Pattern word{128, 1, 128, false, 1};
  rate<Kind::kStore>("one_sm.store_one_word", data, word, 128, 1);
  rate<Kind::kStore>("l2.store_one_word.long", data, word, 32, all_blocks());
  rate<Kind::kStore>("l2.store_4B_in_4KiB", data, {4 * kKiB, 1, 4, true}, 2, all_blocks());
  rate<Kind::kReduce>("l2.reduce_4B_in_16KiB", data, {16 * kKiB, 1, 4, true}, 2, all_blocks());
  auto* zeros = zeroed<uint4>(8192 * kMaxSms);
  for (const int period : {1, 8}) {
    figure("store_to_flag.one_in_" + std::to_string(period), "cycles a round", [&] {
      return cycles([&] { beside_a_flag<<<all_blocks(), 1024>>>(&zeros->x, words, period); }) / 16;
    });
  }
  for (const int sharing : {1, 2, 12, kMaxSms}) {
    figure("same_lines." + std::to_string(sharing) + "_sms", kPerSm, [&] {
      return cycles([&] { same_lines<<<sm_count(), 1024>>>(zeros, sharing, words); }) / 2048;
    });
  }
}
