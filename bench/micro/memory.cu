// Latency and bandwidth of L1, the interconnect, L2 and DRAM, for loads, stores and atomics.
#include "measure.h"

constexpr size_t kMiB = 1 << 20;

enum class Kind { kLoadL1, kLoad, kLoadWide, kStore, kStoreWide, kReduce, kReduceFloat, kCopy };

// A warp touches 32 / lanes_together pieces, each of contiguous elements, `pitch` bytes apart or
// at random multiples of it.
struct Pattern {
  size_t footprint;
  uint32_t lanes_together;
  uint32_t pitch;
  bool random;
};

template <Kind K>
__global__ void __launch_bounds__(1024, 2) stream(char* data, Pattern pattern, int count) {
  constexpr bool kWide = K == Kind::kLoadWide || K == Kind::kStoreWide || K == Kind::kCopy;
  const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  const uint32_t mask = pattern.footprint / pattern.pitch - 1;
  const uint32_t step = gridDim.x * blockDim.x / pattern.lanes_together;
  char* base = data + thread % pattern.lanes_together * (kWide ? 16 : 4);
  uint32_t piece = thread / pattern.lanes_together, sum = 0;
  Stopwatch stopwatch;
#pragma unroll 4
  for (int i = 0; i < count; ++i, piece += step) {
    const uint32_t index = (pattern.random ? scramble(piece) >> 6 : piece) & mask;
    char* at = base + static_cast<size_t>(index) * pattern.pitch;
    auto* word = reinterpret_cast<uint32_t*>(at);
    auto* wide = reinterpret_cast<uint4*>(at);
    if (K == Kind::kLoadL1) sum += __ldca(word);
    if (K == Kind::kLoad) sum += __ldcg(word);
    if (K == Kind::kLoadWide) sum += __ldcg(wide).x;
    if (K == Kind::kStore) *word = 0;
    if (K == Kind::kStoreWide) *wide = uint4{};
    if (K == Kind::kReduce) atomicAdd(word, threadIdx.x >> 10);
    if (K == Kind::kReduceFloat) atomicAdd(reinterpret_cast<float*>(at), 0.0F);
    if (K == Kind::kCopy) *reinterpret_cast<uint4*>(at + pattern.footprint) = __ldcg(wide);
  }
  if (sum != 0) data[0] = 1;
  if (K >= Kind::kStore) __threadfence();
}

// Follows zeros through memory, one dependent access at a time.
template <int Mode>
__global__ void chase(uint64_t* data, size_t stride, int count, size_t mask) {
  size_t index = 0;
  Stopwatch stopwatch;
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    auto* at = reinterpret_cast<unsigned long long*>(data + index);
    const size_t next = (i + 1) * stride & mask;
    if (Mode == 0) index = next + __ldca(at);
    if (Mode == 1) index = next + __ldcg(at);
    if (Mode == 2) index = next + atomicAdd(at, 0);
    if (Mode == 3) *at = 0, __threadfence();
  }
  if (index == 1) data[0] = 1;
}

static char* data;

static void evict_l2() {
  stream<Kind::kLoadWide><<<256, 1024>>>(data + 1024 * kMiB, {256 * kMiB, 32, 512, false}, 64);
}

template <Kind K>
void rate(const std::string& name, Pattern pattern, int count, int blocks, bool cold = false) {
  const double time = cycles([&] { stream<K><<<blocks, 1024>>>(data, pattern, count); },
                             [&] {
                               if (cold) evict_l2();
                             });
  report(name, 1024.0 * blocks * count / pattern.lanes_together / time, "pieces a cycle");
}

template <int Mode, class Prepare>
void latency(const std::string& name, size_t footprint, int count, Prepare prepare) {
  auto* words = reinterpret_cast<uint64_t*>(data);
  const auto launch = [&] { chase<Mode><<<1, 1>>>(words, 16 * 33, count, footprint / 8 - 1); };
  report(name, cycles(launch, prepare) / count, "cycles");
}

static void latencies() {
  const auto nothing = [] {};
  const auto write_from_all_sms = [] {
    evict_l2();
    stream<Kind::kStoreWide><<<256, 1024>>>(data, {4 * kMiB, 32, 512, false}, 1);
  };
  latency<0>("latency.l1_with_address", 1024, 20000, nothing);
  latency<1>("latency.l2_reread_with_address", kMiB / 2, 4096, nothing);
  latency<1>("latency.l2_first_read_with_address", 4 * kMiB, 4096, write_from_all_sms);
  latency<1>("latency.dram_with_address", 32 * kMiB, 4096, evict_l2);
  latency<2>("latency.atomic_with_address", kMiB / 2, 4096, nothing);
  latency<3>("latency.store_and_fence", kMiB / 2, 1024, nothing);
}

static void l2_rates(const std::string& who, int blocks) {
  rate<Kind::kLoadWide>(who + ".load_512B", {8 * kMiB, 32, 512, true}, 128, blocks);
  rate<Kind::kLoad>(who + ".load_128B", {8 * kMiB, 32, 128, true}, 256, blocks);
  rate<Kind::kLoad>(who + ".load_64B", {8 * kMiB, 16, 64, true}, 128, blocks);
  rate<Kind::kLoad>(who + ".load_32B", {8 * kMiB, 8, 32, true}, 128, blocks);
  rate<Kind::kLoad>(who + ".load_4B", {8 * kMiB, 1, 32, true}, 32, blocks);
  rate<Kind::kStoreWide>(who + ".store_512B", {8 * kMiB, 32, 512, true}, 64, blocks);
  rate<Kind::kStore>(who + ".store_128B", {8 * kMiB, 32, 128, true}, 128, blocks);
  rate<Kind::kStore>(who + ".store_32B", {8 * kMiB, 8, 32, true}, 128, blocks);
  rate<Kind::kStore>(who + ".store_4B", {8 * kMiB, 1, 32, true}, 32, blocks);
  rate<Kind::kReduce>(who + ".reduce_128B", {8 * kMiB, 32, 128, true}, 128, blocks);
  rate<Kind::kReduce>(who + ".reduce_32B", {8 * kMiB, 8, 32, true}, 128, blocks);
  rate<Kind::kReduce>(who + ".reduce_4B", {8 * kMiB, 1, 32, true}, 32, blocks);
}

int main() {
  data = zeroed<char>(2048 * kMiB);
  const int all = 2 * sm_count();
  latencies();
  rate<Kind::kLoadL1>("l1.load_128B", {32768, 32, 128, false}, 2048, 1);
  rate<Kind::kLoadL1>("l1.load_32B_line_apart", {32768, 8, 128, false}, 1024, 1);
  rate<Kind::kLoadL1>("l1.load_4B_line_apart", {32768, 1, 128, false}, 256, 1);
  rate<Kind::kLoadL1>("l1.load_4B_random", {32768, 1, 4, true}, 256, 1);
  l2_rates("one_sm", 1);
  l2_rates("l2", all);
  rate<Kind::kLoad>("l2.load_one_line", {128, 32, 128, false}, 16, all);
  rate<Kind::kStore>("l2.store_one_sector", {32, 8, 32, false}, 16, all);
  rate<Kind::kReduce>("l2.reduce_one_word", {4, 1, 4, true}, 1, all);
  rate<Kind::kReduceFloat>("l2.reduce_float_one_word", {4, 1, 4, true}, 1, all);
  rate<Kind::kReduce>("l2.reduce_one_line", {128, 32, 128, false}, 8, all);
  rate<Kind::kReduce>("l2.reduce_eight_lines", {1024, 32, 128, false}, 8, all);
  for (size_t size : {4, 16, 256})
    rate<Kind::kReduce>("l2.reduce_4B_in_" + std::to_string(size) + "KiB", {size << 10, 1, 4, true},
                        8, all);
  for (size_t size : {16, 32, 64})
    rate<Kind::kLoadWide>("l2.load_512B_in_" + std::to_string(size) + "MiB",
                          {size * kMiB, 32, 512, true}, 128, all);
  rate<Kind::kLoadWide>("dram.load_512B", {1024 * kMiB, 32, 512, false}, 240, all, true);
  rate<Kind::kStoreWide>("dram.store_512B", {1024 * kMiB, 32, 512, false}, 240, all, true);
  rate<Kind::kCopy>("dram.copy_512B", {512 * kMiB, 32, 512, false}, 120, all, true);
  rate<Kind::kLoad>("dram.load_128B_random", {1024 * kMiB, 32, 128, true}, 128, all, true);
  rate<Kind::kLoad>("dram.load_64B_random", {1024 * kMiB, 16, 64, true}, 64, all, true);
  rate<Kind::kLoad>("dram.load_32B_random", {1024 * kMiB, 8, 32, true}, 32, all, true);
  rate<Kind::kStore>("dram.store_32B_cold", {16 * kMiB, 8, 32, false}, 15, all, true);
  rate<Kind::kStore>("dram.store_4B_cold", {16 * kMiB, 1, 32, false}, 2, all, true);
  rate<Kind::kStore>("dram.store_4B_random", {1024 * kMiB, 1, 32, true}, 16, all, true);
}
