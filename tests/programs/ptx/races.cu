// Races that hardware always decides one way, and places and clocks that must be consistent.
#include <algorithm>

#include "../support.h"

constexpr int kBlocks = 64, kThreads = 128, kCount = kBlocks * kThreads;

__device__ int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Several loads in a row, each of which waits for the last. The result is 0.
__device__ int slow_zero(const int* zeros, int loads) {
  int at = 0;
#pragma unroll 1
  for (int i = 0; i < loads; ++i) at = zeros[at + 32 * i];
  return at;
}

__device__ __noinline__ void increment(int* word) { *word += 1; }

__global__ void warps_increment(int* x, int* same, const int* zeros) {
  const int value = x[blockIdx.x * 32] + slow_zero(zeros, 4);
  same[blockIdx.x * 32] = value + 1;
}

__global__ void warps_increment_in_a_call(int* x, int*, const int*) {
  increment(x + blockIdx.x * 32);
}

__global__ void blocks_increment(int* x, int*, const int* zeros) {
  const int value = *x;
  *x = value + 1 + slow_zero(zeros, 8);
}

__global__ void reverse(int* x, int* same, const int* zeros) {
  const int value = x[kCount - 1 - thread_number()];
  same[thread_number()] = value + slow_zero(zeros, 8);
}

__global__ void shift_through_shared(int* x, int*, const int* zeros) {
  __shared__ int staged[kThreads];
  staged[threadIdx.x] = x[(thread_number() + kCount - 200) % kCount];
  __syncthreads();
  x[thread_number()] = staged[threadIdx.x ^ 64] + slow_zero(zeros, 8);
}

__global__ void read_then_count(int* x, int*, const int* zeros) {
  const int value = x[1];
  atomicAdd(x + 1, value + slow_zero(zeros, 8));
}

// The others come long after the first block's store.
__global__ void clear_then_count(int* x, int*, const int* zeros) {
  if (thread_number() == 0) x[5] = x[0];
  atomicAdd(x + 5, 1 + slow_zero(zeros, 100));
}

__global__ void publish_then_read(int* x, int*, const int* zeros) {
  if (thread_number() == 0) x[0] = x[77];
  const int late = __ldcg(x + slow_zero(zeros, 100));
  if (thread_number() != 0 && thread_number() != 77) x[thread_number()] = late;
}

__global__ void clear_shared_then_fill(int* x, int*, const int*) {
  __shared__ int staged[kThreads];
  staged[kThreads - 1 - threadIdx.x] = 0;
  staged[threadIdx.x] = x[thread_number()];
  __syncthreads();
  x[thread_number()] = staged[threadIdx.x ^ 1];
}

__device__ int warp_sum(int value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  return value;
}

// It lacks the barrier that would keep the next sum from overwriting the parts of this one.
__device__ int block_sum(int value) {
  __shared__ int parts[kThreads / 32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(threadIdx.x % 32 < kThreads / 32 ? parts[threadIdx.x % 32] : 0);
}

__global__ void sum_twice(int* x, int*, const int*) {
  const int value = x[thread_number()];
  x[thread_number()] = block_sum(block_sum(value) % (value + 1));
}

// The first warp comes last to each barrier.
__global__ void sum_in_a_loop(int* x, int*, const int* zeros) {
  int value = x[thread_number()];
#pragma unroll 1
  for (int i = 0; i < 5; ++i) {
    value = block_sum(value) % (thread_number() + 1);
    if (threadIdx.x < 32) value += slow_zero(zeros, 2);
  }
  x[thread_number()] = value;
}

void race(const char* name, void (*kernel)(int*, int*, const int*)) {
  std::vector<int> values(kCount);
  int *x, *zeros;
  CHECK(cudaMalloc(&x, 4 * kCount));
  CHECK(cudaMalloc(&zeros, 4 * kCount));
  CHECK(cudaMemset(zeros, 0, 4 * kCount));
  // The first run only brings the code, whose arrival would delay some warps.
  for (int run = 0; run < 2; ++run) {
    for (int i = 0; i < kCount; ++i) values[i] = i;
    CHECK(cudaMemcpy(x, values.data(), 4 * kCount, cudaMemcpyDefault));
    kernel<<<kBlocks, kThreads>>>(x, x, zeros);
  }
  CHECK(cudaMemcpy(values.data(), x, 4 * kCount, cudaMemcpyDefault));
  show_digest(name, values.data(), kCount);
}

__device__ unsigned long long nanoseconds() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
  return time;
}

// Each warp takes the slot that its SM and its place there name.
__global__ void claim_slot(int* slots, volatile int* other, int* collisions) {
  unsigned sm, warp, warps;
  asm volatile("mov.u32 %0, %%smid; mov.u32 %1, %%warpid; mov.u32 %2, %%nwarpid;"
               : "=r"(sm), "=r"(warp), "=r"(warps));
  if (threadIdx.x % 32 != 0) return;
  int* slot = slots + sm * warps + warp;
  if (warp >= warps || atomicAdd(slot, 1) != 0) atomicAdd(collisions, 1);
#pragma unroll 1
  for (int i = blockIdx.x % 7 * 9; i > 0; --i) (void)*other;
  if (atomicSub(slot, 1) == 0) atomicAdd(collisions, 1);
}

// Times are handed on through a barrier and then along a chain of blocks.
__global__ void hand_on_time(volatile unsigned long long* times, const int* zeros, int* reversals) {
  __shared__ unsigned long long slowest;
  if (threadIdx.x == 32) slowest = slow_zero(zeros, 200 - 5 * blockIdx.x) == 0 ? nanoseconds() : 0;
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (nanoseconds() < slowest) atomicAdd(reversals, 1);
  unsigned long long earlier = 0;
  while (blockIdx.x != 0 && earlier == 0) earlier = times[blockIdx.x - 1];
  if (nanoseconds() < earlier) atomicAdd(reversals, 1);
  times[blockIdx.x] = nanoseconds();
}

struct Stay {
  unsigned long long sm, start, end;
};

__global__ void stay(Stay* stays, const int* zeros) {
  unsigned sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  const unsigned long long start = nanoseconds();
  if (slow_zero(zeros, 20 + blockIdx.x % 9) == 0) stays[blockIdx.x] = {sm, start, nanoseconds()};
}

int main() {
#define RACE(kernel) race(#kernel, kernel)
  RACE(warps_increment);
  RACE(warps_increment_in_a_call);
  RACE(blocks_increment);
  RACE(reverse);
  RACE(shift_through_shared);
  RACE(read_then_count);
  RACE(clear_then_count);
  RACE(publish_then_read);
  RACE(clear_shared_then_fill);
  RACE(sum_twice);
  RACE(sum_in_a_loop);

  int* zeros = shared_array<int>(1 << 16);
  int* found = shared_array<int>(2);
  claim_slot<<<700, 1024>>>(shared_array<int>(1 << 16), zeros, found);
  hand_on_time<<<32, 64>>>(shared_array<unsigned long long>(32), zeros, found + 1);
  constexpr int kStays = 400, kMoreThanHalf = 120 << 10;
  Stay* stays = shared_array<Stay>(kStays);
  CHECK(cudaFuncSetAttribute(stay, cudaFuncAttributeMaxDynamicSharedMemorySize, kMoreThanHalf));
  stay<<<kStays, 1, kMoreThanHalf>>>(stays, zeros);
  finish();
  int overlaps = 0;
  for (int a = 0; a < kStays; ++a) {
    for (int b = 0; b < a; ++b)
      overlaps += stays[a].sm == stays[b].sm &&
                  std::max(stays[a].start, stays[b].start) < std::min(stays[a].end, stays[b].end);
  }
  std::printf("%d slots were taken twice, time ran back %d times, %d blocks overlapped\n", found[0],
              found[1], overlaps);
}
