// Which warps a sub-core favours: all have the same work, so those end first.
#include "measure.h"

// Records when each warp of SM 0 started and ended. Its work is four chains, or one.
template <bool kOneChain>
__global__ void compete(float* values, long long* times, int* count, int rounds) {
  const long long start = clock64();
  float a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < (kOneChain ? 32 : 8); ++i) {
      a = a * a + 1;
      if (!kOneChain) b = b * b + 1, c = c * c + 1, d = d * d + 1;
    }
  }
  values[0] = a + b + c + d;
  const long long end = clock64();
  unsigned sm, slot;
  asm("mov.u32 %0, %%smid; mov.u32 %1, %%warpid;" : "=r"(sm), "=r"(slot));
  if (sm != 0 || slot % 4 != 0 || threadIdx.x % 32 != 0) return;
  long long* span = times + 2 * atomicAdd(count, 1);
  span[0] = start;
  span[1] = end;
}

// How long the first warp to start took, over how long the last did.
template <bool kOneChain>
double first_over_last(int blocks_per_sm, int threads) {
  auto* times = zeroed<long long>(256);
  compete<kOneChain>
      <<<sm_count() * blocks_per_sm, threads>>>(zeroed<float>(1), times, zeroed<int>(1), 100);
  std::vector<std::pair<long long, long long>> all(128);
  check(cudaMemcpy(all.data(), times, 256 * sizeof *times, cudaMemcpyDeviceToHost));
  all.erase(std::find(all.begin(), all.end(), std::pair(0LL, 0LL)), all.end());
  std::sort(all.begin(), all.end());
  return 1.0 * (all.front().second - all[0].first) / (all.back().second - all[0].first);
}

template <bool kOneChain>
void measure(const std::string& name) {
  figure("scheduler." + name, "of the time to end",
         [] { return median([] { return first_over_last<kOneChain>(8, 128); }); });
  figure("scheduler." + name + ".in_one_block", "of the time to end",
         [] { return median([] { return first_over_last<kOneChain>(1, 1024); }); });
}

void measure_all() {
  measure<false>("first_over_last");
  measure<true>("first_over_last.one_chain");
}
