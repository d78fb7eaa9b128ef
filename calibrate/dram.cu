// Latency and bandwidth of DRAM, alone and under load, and how much of L2 a kernel can use.
#include "accesses.h"

constexpr size_t kAll = 1536 * kMiB;

static char* data;

// A range that L2 has long forgotten.
static char* cold(size_t bytes) {
  static size_t used = 0;
  bytes = (bytes + 2 * kMiB - 1) / (2 * kMiB) * (2 * kMiB);
  used = (used + bytes > kAll ? 0 : used) + bytes;
  return data + used - bytes;
}

// Two runs are only to warm the caches, which these figures do without.
template <class Launch>
double cold_cycles(size_t bytes, Launch launch) {
  return median([&] { return cycles_once([&] { launch(cold(bytes)); }); }, runs > 2 ? runs : 1);
}

template <Kind K>
void cold_rate(const std::string& name, Pattern pattern, int count) {
  figure(name, "pieces a cycle", [&] {
    return pieces_of(pattern, count, all_blocks()) /
           cold_cycles(pattern.footprint * (K == Kind::kCopy ? 2 : 1), [&](char* range) {
             stream<K><<<all_blocks(), 1024>>>(range, pattern, count);
           });
  });
}

// A warp reads `Depth` lines, and goes on when all have come.
template <int Depth, bool Writes>
__global__ void rounds(uint32_t* words, int count, uint32_t nothing) {
  const size_t threads = gridDim.x * blockDim.x;
  uint32_t* at = words + blockIdx.x * blockDim.x + threadIdx.x;
  Stopwatch stopwatch;
#pragma unroll 1
  for (int round = 0; round < count; ++round) {
    uint32_t sum = 0;
#pragma unroll
    for (int i = 0; i < Depth; ++i) sum += at[i * threads * count];
    if (Writes) at[Depth * threads * count] = sum;
    at += threads + (sum & nothing);
  }
  if (at == words) *words = 0;
}

template <int Depth, bool Writes = false>
void under_load(int warps) {
  if (warps * 32 > attribute(cudaDevAttrMaxThreadsPerMultiProcessor)) return;
  const std::string name = std::string(Writes ? "dram.loaded_with_writes." : "dram.loaded.") +
                           std::to_string(warps) + "_warps_" + std::to_string(Depth) + "_deep";
  const size_t bytes = Writes ? 96 * kMiB : std::min(warps * Depth, 48) * kMiB;
  const int count = bytes / (sm_count() * warps * 128 * (Depth + Writes));
  figure(name, "cycles a round", [&] {
    return cold_cycles(bytes,
                       [&](char* range) {
                         rounds<Depth, Writes><<<sm_count() * warps / 4, 128>>>(
                             reinterpret_cast<uint32_t*>(range), count, 0);
                       }) /
           count;
  });
}

// The rate falls once lines no longer stay in L2 from one read to the next.
static void rereads() {
  for (const size_t mib : {16, 32, 64}) {
    rate<Kind::kLoadWide>(
        "l2.reread_" + std::to_string(mib) + "MiB", data, {mib * kMiB, 32, 512, true},
        std::max<size_t>(8, 2 * mib * kMiB / (all_blocks() * 16384)), all_blocks());
  }
}

void measure_all() {
  check(cudaMalloc(&data, kAll));
  figure("dram.latency_with_address", "cycles", [] {
    return median([] { return chase_once<Step::kLoad>(cold(16 * kMiB), 16 * kMiB, 4000); });
  });
  // The slowest accesses are those that met a refresh.
  percentiles("dram", {10, 50, 90, 95, 98, 99}, 1, [] { return cold(18 * kMiB); });
  for (const int warps : {4, 16, 32, 64}) under_load<1>(warps);
  for (const int warps : {16, 64}) under_load<2>(warps), under_load<4>(warps), under_load<8>(warps);
  const int sweep = 128 * kMiB / (all_blocks() * 16384);
  cold_rate<Kind::kLoadWide>("dram.load_512B", {128 * kMiB, 32, 512, false}, sweep);
  cold_rate<Kind::kLoad>("dram.load_128B_random", {256 * kMiB, 32, 128, true}, 32);
  cold_rate<Kind::kLoad>("dram.load_32B_random", {256 * kMiB, 8, 32, true}, 12);
  rereads();
  // From here on L2 is full of lines that are yet to be written, as it is in a long kernel.
  stream<Kind::kStoreWide>
      <<<all_blocks(), 1024>>>(cold(128 * kMiB), {128 * kMiB, 32, 512, false}, sweep / 2);
  cold_rate<Kind::kStoreWide>("dram.store_512B", {128 * kMiB, 32, 512, false}, sweep);
  cold_rate<Kind::kCopy>("dram.copy_512B", {128 * kMiB, 32, 512, false}, sweep);
  under_load<1, true>(64);
  for (const int warps : {32, 64}) under_load<2, true>(warps);
  cold_rate<Kind::kStore>("dram.store_4B_random", {256 * kMiB, 1, 32, true}, 4);
}
