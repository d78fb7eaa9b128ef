// What a miss in the TLBs costs. One line of each page is read, so the lines stay in L2 while the
// pages outgrow each TLB.
#include "accesses.h"

constexpr size_t kPage = 2 * kMiB;

__global__ void visit(const char* data, uint32_t pages, size_t pitch, int count, uint32_t nothing) {
  uint32_t page = 0, value = 0;
  const auto step = [&] {
    const size_t offset = page * pitch + scramble(page) % 512 * 128;
    value = __ldcg(reinterpret_cast<const uint32_t*>(data + offset + (value & nothing)));
    page = page + 1 == pages ? 0 : page + 1;
  };
  for (uint32_t i = 0; i < pages; ++i) step();
  if ((value & nothing) != 0) return;
  Stopwatch stopwatch;
  for (int i = 0; i < count; ++i) step();
  if ((value & nothing) != 0) spans[0].end = 0;
}

__global__ void __launch_bounds__(1024) gather(const char* data, uint32_t pages, int count) {
  uint32_t position = scramble(blockIdx.x * blockDim.x + threadIdx.x), sum = 0;
  Stopwatch stopwatch;
#pragma unroll 4
  for (int i = 0; i < count; ++i, position = position * 747796405 + 2891336453) {
    const uint32_t page = __umulhi(position, pages);
    sum |=
        __ldcg(reinterpret_cast<const uint32_t*>(data + page * kPage + scramble(page) % 512 * 128));
  }
  if (sum == 0x12345678) spans[0].end = 0;
}

void measure_all() {
  constexpr size_t kReach = 16 * kPage;  // of one entry
  size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  const size_t bytes = free / 100 * 98 / kReach * kReach;
  char* data = nullptr;
  check(cudaMalloc(&data, bytes));
  const auto latency = [&](const std::string& name, uint32_t count, size_t pitch) {
    if (count * pitch > bytes) return;
    figure("tlb." + name, "cycles",
           [&] { return cycles([&] { visit<<<1, 1>>>(data, count, pitch, 2000, 0); }) / 2000; });
  };
  latency("latency_256_pages_in_a_row", 256, kPage);
  for (const uint32_t count : {16, 24, 256, 1536})
    latency("latency_" + std::to_string(count) + "_entries", count, kReach);
  latency("latency_all_entries", bytes / kReach, kReach);
  figure("tlb.all_entries", "entries of 32 MiB", [&] { return bytes / kReach; });
  for (const size_t pages : {bytes / kPage / 8, bytes / kPage}) {
    figure(pages * kPage == bytes ? "tlb.gather_from_all" : "tlb.gather_from_an_eighth",
           "sectors a cycle", [&] {
             return 1024.0 * sm_count() * 8 /
                    cycles([&] { gather<<<sm_count(), 1024>>>(data, pages, 8); });
           });
  }
}
