// What overlaps: a warp's atomics with each other, a running kernel with the launch of another, and
// new blocks with those that are still there.
#include "accesses.h"

constexpr int kTurns = 64;

// Each turn has kAtOnce atomics that do not depend on each other, and then uses their results.
template <int kAtOnce>
__global__ void independent_atomics(uint32_t* data, uint32_t nothing) {
  uint32_t sum = 0;
  Stopwatch stopwatch;
#pragma unroll 1
  for (int turn = 0; turn < kTurns; ++turn) {
    uint32_t* first = data + turn * 1024 + (sum & nothing);
    uint32_t old[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) old[i] = atomicExch(first + i * 32, nothing);
#pragma unroll
    for (const uint32_t value : old) sum += value;
  }
  if ((sum & nothing) != 0) data[0] = 1;
}

constexpr int kLines = 32;
constexpr int kLaunches = 8;

// Each block rereads a few lines for about a millisecond, and counts the loads that miss L1.
__global__ void count_misses(const uint32_t* data, uint32_t* misses) {
  constexpr long long kSpan = 2'000'000;
  constexpr long long kSlowestHit = 150;
  __shared__ volatile uint32_t sink;
  uint32_t count = 0;
  const long long start = clock64();
  for (int i = 0; clock64() - start < kSpan; ++i) {
    const long long before = clock64();
    sink = __ldca(data + i % kLines * 32);
    if (clock64() - before > kSlowestHit && i >= kLines) ++count;
    if (i % kLines == 0) __nanosleep(4000);
  }
  misses[blockIdx.x] = count;
}

__global__ void wait_a_while() { __nanosleep(50'000); }
__global__ void do_nothing() {}

// Prints the share of the SMs whose L1 a launch of so many blocks in another stream empties.
void launches_beside(const std::string& name, int blocks) {
  figure("l1.emptied_by_launch." + name, "of the SMs", [&] {
    const uint32_t* data = zeroed<uint32_t>(kLines * 32);
    uint32_t* misses = zeroed<uint32_t>(sm_count());
    cudaStream_t first, second;
    check(cudaStreamCreate(&first));
    check(cudaStreamCreate(&second));
    // Loading a kernel's code waits for the GPU, so each has run before.
    wait_a_while<<<1, 1>>>();
    do_nothing<<<1, 1>>>();
    return median([&] {
      count_misses<<<sm_count(), 1, 0, first>>>(data, misses);
      for (int i = 0; i < kLaunches && blocks != 0; ++i) {
        if (i == 0) wait_a_while<<<1, 1, 0, second>>>();
        do_nothing<<<blocks, 1, 0, second>>>();
      }
      std::vector<uint32_t> counts(sm_count());
      check(cudaMemcpy(counts.data(), misses, counts.size() * 4, cudaMemcpyDeviceToHost));
      return std::count_if(counts.begin(), counts.end(), [](uint32_t n) { return n >= kLines; }) /
             static_cast<double>(counts.size());
    });
  });
}

// The blocks on the SMs below `first_free` stay for long, and the others end at once.
__global__ void note_places(int* sms, int first_free) {
  int sm;
  asm("mov.u32 %0, %%smid;" : "=r"(sm));
  if (threadIdx.x == 0) sms[blockIdx.x] = sm;
  if (sm >= first_free) return;
  for (const long long start = clock64(); clock64() - start < 400'000;) __nanosleep(10'000);
}

// Half the SMs hold four small blocks each. The share of a second kernel's blocks that goes to the
// other half is 1 if blocks go where there is the most room, and 0.5 if the SMs just take turns.
double share_on_free_sms() {
  const int half = sm_count() / 2;
  std::vector<int> sms(2 * half);
  int* first_places = zeroed<int>(4 * sm_count());
  int* places = zeroed<int>(sms.size());
  cudaStream_t first, second;
  check(cudaStreamCreate(&first));
  check(cudaStreamCreate(&second));
  note_places<<<4 * sm_count(), 128, 0, first>>>(first_places, half);
  wait_a_while<<<1, 1, 0, second>>>();
  note_places<<<sms.size(), 128, 0, second>>>(places, kMaxSms);
  check(cudaMemcpy(sms.data(), places, sms.size() * sizeof(int), cudaMemcpyDeviceToHost));
  return std::count_if(sms.begin(), sms.end(), [half](int sm) { return sm >= half; }) /
         static_cast<double>(sms.size());
}

// The share of the blocks of a grid that fills each SM once whose next is on the SM beside theirs,
// which is in the same GPC.
double share_beside_the_next() {
  std::vector<int> sms(sm_count());
  int* places = zeroed<int>(sms.size());
  note_places<<<sms.size(), 128>>>(places, kMaxSms);
  check(cudaMemcpy(sms.data(), places, sms.size() * sizeof(int), cudaMemcpyDeviceToHost));
  int pairs = 0;
  for (size_t i = 0; i + 1 < sms.size(); i += 2) pairs += sms[i] / 2 == sms[i + 1] / 2 ? 1 : 0;
  return 2.0 * pairs / sms.size();
}

void measure_all() {
  figure("block.share_beside_the_next", "of the blocks",
         [] { return median(share_beside_the_next); });
  uint32_t* data = zeroed<uint32_t>(kTurns * 1024);
  figure("atomics.1_at_once", "cycles",
         [&] { return cycles([&] { independent_atomics<1><<<1, 1>>>(data, 0); }) / kTurns; });
  figure("atomics.8_at_once", "cycles",
         [&] { return cycles([&] { independent_atomics<8><<<1, 1>>>(data, 0); }) / kTurns; });
  figure("block.share_on_free_sms", "of the blocks", [] { return median(share_on_free_sms); });
  launches_beside("none", 0);
  launches_beside("1_block", 1);
  launches_beside("all_sms", 4 * sm_count());
}
