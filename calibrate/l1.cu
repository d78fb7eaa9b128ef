// Size, latency and rate of L1 and of the constant cache.
#include "accesses.h"

constexpr int kTurns = 4096;

// The word holds its own address.
__global__ void follow_pointer(void** self) {
  *self = self;
  __threadfence();
  auto at = __ldca(reinterpret_cast<unsigned long long*>(self));
  Stopwatch stopwatch;
#pragma unroll 16
  for (int i = 0; i < kTurns; ++i) asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(at));
  self[1] = reinterpret_cast<void*>(at);
}

// Reads the lines once, and times reading them again.
__global__ void reread(uint32_t* data, int lines, uint32_t nothing) {
  uint32_t value = 0;
  const auto read_all = [&] {
#pragma unroll 4
    for (int i = 0; i < lines; ++i) value = __ldca(data + (i * 32 + threadIdx.x | value & nothing));
  };
  read_all();
  if ((value & nothing) != 0) data[0] = 1;
  Stopwatch stopwatch;
  read_all();
  if ((value & nothing) != 0) data[0] = 1;
}

// The most, in steps of 8 KiB, that is read again at less than twice the latency of a hit.
static size_t l1_capacity(uint32_t* data) {
  check(cudaFuncSetAttribute(reread, cudaFuncAttributePreferredSharedMemoryCarveout, 0));
  const auto latency_of = [data](size_t bytes) {
    return cycles([&] { reread<<<1, 32>>>(data, bytes / 128, 0); }) / (bytes / 128);
  };
  const double hit = latency_of(8 * kKiB);
  size_t bytes = 0;
  for (size_t step = 256 * kKiB; step >= 8 * kKiB; step /= 2)
    bytes += latency_of(bytes + step) < 2 * hit ? step : 0;
  return bytes;
}

__constant__ uint32_t zeros[8192];

// Each lane is `spread` words from the one before.
__global__ void read_constants(uint32_t* out, uint32_t mask, uint32_t spread) {
  uint32_t at = threadIdx.x % 32 * spread;
  for (uint32_t i = 0; i <= mask; i += 16) at += zeros[i];
  Stopwatch stopwatch;
#pragma unroll 8
  for (int i = 0; i < kTurns / 4; ++i) at = (at + 16 + zeros[at]) & mask;
  *out = at;
}

struct Parameters {
  uint32_t words[512];
};

// Reads a word of each of 32 lines of its parameters, for the first time.
__global__ void read_parameters(const __grid_constant__ Parameters parameters, uint32_t* out) {
  Stopwatch stopwatch;
  uint32_t value = threadIdx.x + 1;
#pragma unroll
  for (int i = 0; i < 32; ++i)
    asm volatile("mad.lo.u32 %0, %0, %0, %1;" : "+r"(value) : "r"(parameters.words[i * 16]));
  *out = value;
}

void measure_all() {
  char* data = zeroed<char>(kMiB);
  auto* words = reinterpret_cast<uint32_t*>(data);
  figure("l1.capacity", "KiB", [&] { return l1_capacity(words) / kKiB; });
  figure("l1.latency", "cycles", [&] {
    return cycles([&] { follow_pointer<<<1, 1>>>(reinterpret_cast<void**>(data + kMiB / 2)); }) /
           kTurns;
  });
  latency<Step::kLoadL1>("l1.latency_with_address", data, kKiB, 4 * kTurns);
  latency<Step::kLoadL1AfterStore>("l1.latency_after_store", data, kKiB, kTurns);
  rate<Kind::kLoadL1>("l1.load_128B", data, {32 * kKiB, 32, 128, false}, 512, 1);
  rate<Kind::kLoadL1>("l1.load_32B_line_apart", data, {32 * kKiB, 8, 128, false}, 256, 1);
  rate<Kind::kLoadL1>("l1.load_4B_sector_apart", data, {32 * kKiB, 1, 32, false}, 128, 1);
  rate<Kind::kLoadL1>("l1.load_4B_line_apart", data, {32 * kKiB, 1, 128, false}, 128, 1);
  rate<Kind::kLoadL1>("l1.load_4B_line_and_word_apart", data, {132 * 256, 1, 132, false}, 128, 1);
  rate<Kind::kLoadL1>("l1.load_4B_random", data, {32 * kKiB, 1, 4, true}, 128, 1);
  rate<Kind::kStore>("l1.store_4B_line_apart", data, {32 * kKiB, 1, 128, false}, 32, 1);
  rate<Kind::kStoreAndLoadL1>("l1.store_and_load_4B_line_apart", data, {32 * kKiB, 1, 128, false},
                              32, 1);
  rate<Kind::kStoreAndLoadL1>("l1.store_and_load_128B", data, {32 * kKiB, 32, 128, false}, 256, 1);

  for (const uint32_t bytes : {1024, 2048, 4096, 32768}) {
    figure("constant.latency_with_address_" + std::to_string(bytes / kKiB) + "KiB", "cycles", [&] {
      return cycles([&] { read_constants<<<1, 32>>>(words, bytes / 4 - 1, 0); }) / (kTurns / 4);
    });
  }
  figure("constant.parameters.line_apart", "cycles a line",
         [&] { return cycles([&] { read_parameters<<<1, 32>>>({}, words); }) / 32; });
  figure("constant.interval_32_addresses", "cycles a warp on one sub-core",
         [&] { return cycles([&] { read_constants<<<1, 512>>>(words, 255, 1); }) / kTurns; });
}
