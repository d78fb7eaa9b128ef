// Latency and bandwidth of L1, the interconnect, L2 and DRAM, for loads, stores and atomics.
#include "measure.h"

constexpr size_t kMiB = 1 << 20;

enum class Kind { kLoadL1, kLoad, kLoadWide, kStore, kStoreWide, kReduce, kCopy };

// A warp touches 32 / lanes_together pieces, each of contiguous elements, `pitch` bytes apart or
// at random multiples of it.
struct Pattern {
  size_t footprint;
  uint32_t lanes_together;
  uint32_t pitch;
  bool random;
};

template <Kind K>
__device__ uint32_t touch(char* at, size_t footprint) {
  auto* word = reinterpret_cast<uint32_t*>(at);
  auto* wide = reinterpret_cast<uint4*>(at);
  if (K == Kind::kLoadL1) return __ldca(word);
  if (K == Kind::kLoad) return __ldcg(word);
  if (K == Kind::kLoadWide) {
    const uint4 value = __ldcg(wide);
    return value.x | value.y | value.z | value.w;
  }
  if (K == Kind::kStore) *word = 0;
  if (K == Kind::kStoreWide) *wide = uint4{};
  if (K == Kind::kReduce) atomicAdd(word, threadIdx.x >> 10);
  if (K == Kind::kCopy) *reinterpret_cast<uint4*>(at + footprint) = __ldcg(wide);
  return 0;
}

// Random pieces follow a multiplicative sequence, so that an access costs few instructions.
template <Kind K>
__global__ void __launch_bounds__(1024, 2) stream(char* data, Pattern pattern, int count) {
  constexpr bool kWide = K == Kind::kLoadWide || K == Kind::kStoreWide || K == Kind::kCopy;
  const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  const uint32_t pieces = pattern.footprint / pattern.pitch;
  const uint32_t unit = pieces == 1 ? 0 : (1ULL << 32) / pieces;
  const uint32_t piece = thread / pattern.lanes_together;
  const uint32_t factor = pattern.random ? 747796405 : 1;
  const uint32_t step =
      pattern.random ? 2891336453 : unit * (gridDim.x * blockDim.x / pattern.lanes_together);
  const int shift = __clz(pieces) + 1;
  char* base = data + thread % pattern.lanes_together * (kWide ? 16 : 4);
  uint32_t position = pattern.random ? scramble(piece) : piece * unit;
  uint32_t sum = 0;
  Stopwatch stopwatch;
#pragma unroll 4
  for (int i = 0; i < count; ++i, position = position * factor + step) {
    sum |= touch<K>(base + size_t{__funnelshift_rc(position, 0, shift)} * pattern.pitch,
                    pattern.footprint);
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
    if (Mode == 4) index = next + *at, at[1] = 0;
    if (Mode == 5) index = next + *at, at[4] = 0;
  }
  if (index == 1) data[0] = 1;
}

static char* data;

static void evict_l2() {
  stream<Kind::kLoadWide><<<256, 1024>>>(data + 256 * kMiB, {128 * kMiB, 32, 512, false}, 32);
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
  latency<4>("latency.l1_after_store_to_sector", 1024, 4096, nothing);
  latency<5>("latency.l1_after_store_to_line", 1024, 4096, nothing);
  latency<3>("latency.store_and_fence", kMiB / 2, 1024, nothing);
}

static void l2_rates(const std::string& who, int blocks, int scale) {
  const auto pattern = [](uint32_t lanes, uint32_t pitch) {
    return Pattern{4 * kMiB, lanes, pitch, true};
  };
  rate<Kind::kLoadWide>(who + ".load_512B", pattern(32, 512), 24 * scale, blocks);
  rate<Kind::kLoad>(who + ".load_128B", pattern(32, 128), 64 * scale, blocks);
  rate<Kind::kLoad>(who + ".load_64B", pattern(16, 64), 64 * scale, blocks);
  rate<Kind::kLoad>(who + ".load_4B", pattern(1, 32), 4 * scale, blocks);
  rate<Kind::kStore>(who + ".store_128B", pattern(32, 128), 48 * scale, blocks);
  rate<Kind::kStore>(who + ".store_32B", pattern(8, 32), 24 * scale, blocks);
  rate<Kind::kStore>(who + ".store_4B", pattern(1, 32), 4 * scale, blocks);
  rate<Kind::kReduce>(who + ".reduce_128B", pattern(32, 128), 24 * scale, blocks);
  rate<Kind::kReduce>(who + ".reduce_4B", pattern(1, 32), 4 * scale, blocks);
}

int main() {
  data = zeroed<char>(512 * kMiB);
  const int all = 2 * sm_count();
  latencies();
  rate<Kind::kLoadL1>("l1.load_128B", {32768, 32, 128, false}, 512, 1);
  rate<Kind::kLoadL1>("l1.load_4B_line_apart", {32768, 1, 128, false}, 128, 1);
  rate<Kind::kLoadL1>("l1.load_4B_random", {32768, 1, 4, true}, 128, 1);
  l2_rates("one_sm", 1, 4);
  l2_rates("l2", all, 1);
  rate<Kind::kLoad>("l2.load_one_line", {128, 32, 128, false}, 8, all);
  rate<Kind::kReduce>("l2.reduce_one_line", {128, 32, 128, false}, 4, all);
  rate<Kind::kReduce>("l2.reduce_4B_in_64KiB", {64 << 10, 1, 4, true}, 4, all);
  rate<Kind::kLoadL1>("l2.load_4B_through_l1", {2 * kMiB, 1, 4, true}, 8, all);
  rate<Kind::kLoadWide>("dram.load_512B", {128 * kMiB, 32, 512, false}, 28, all, true);
  rate<Kind::kStoreWide>("dram.store_512B", {256 * kMiB, 32, 512, false}, 56, all, true);
  rate<Kind::kCopy>("dram.copy_512B", {128 * kMiB, 32, 512, false}, 28, all, true);
  rate<Kind::kLoad>("dram.load_128B_random", {256 * kMiB, 32, 128, true}, 32, all, true);
  rate<Kind::kLoad>("dram.load_32B_random", {256 * kMiB, 8, 32, true}, 8, all, true);
  rate<Kind::kStore>("dram.store_4B_cold", {16 * kMiB, 1, 32, false}, 2, all, true);
}
