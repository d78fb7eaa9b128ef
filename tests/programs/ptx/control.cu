// Divergence, calls, barriers, locks, and the operations across a warp.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "../support.h"

namespace cg = cooperative_groups;

constexpr int kBlocks = 4;
constexpr int kThreads = 112;  // the last warp is half empty
constexpr unsigned kAll = ~0U;

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void loops(int* out) {
  int steps = 0;
  for (unsigned n = thread_index() + 1; n != 1; ++steps) {
    if (n % 2 == 0) {
      n /= 2;
      continue;
    }
    for (int k = 0; k < 3 && k * n % 5 != 3; ++k) steps += 1000;
    if (n > 5000) break;
    n = 3 * n + 1;
  }
  out[thread_index()] = steps;
}

__global__ void reconverges(int* out) {
  int sum = 0;
  for (int i = 0; i < threadIdx.x % 7; ++i) sum += out[thread_index()] + i * i;
  __syncwarp();
  out[thread_index()] = sum + __popc(__activemask());
}

__global__ void jump_table(int* out) {
  int value = thread_index();
  asm("{targets: .branchtargets a, b, c; brx.idx %1, targets;"
      "a: add.s32 %0, %0, 100; b: mul.lo.s32 %0, %0, 3; bra end; c: neg.s32 %0, %0; end:}"
      : "+r"(value)
      : "r"(threadIdx.x % 3));
  out[thread_index()] = value;
}

__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

struct Mixed {
  char letter;
  double real;
  short numbers[5];
};

__device__ __noinline__ Mixed shuffle_fields(Mixed in, int index, int* total) {
  in.numbers[index] += in.letter;
  in.real *= in.numbers[index];
  *total += index;
  return in;
}

__device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ __noinline__ int square(int x) { return x * x + twice(x); }
__device__ int (*operations[])(int) = {twice, square, fibonacci};

struct Shape {
  __device__ virtual int area(int side) const { return side; }
};
struct Square : Shape {
  __device__ int area(int side) const override { return side * side; }
};

__global__ void calls(int* out) {
  const int t = threadIdx.x;
  int total = fibonacci(t % 11) + operations[t % 3](t % 9);
  const Mixed mixed = shuffle_fields({static_cast<char>(t), 0.5, {1, 2, 3, 4, 5}}, t % 5, &total);
  const Shape plain;
  const Square square;
  const Shape* volatile shape = t % 2 ? &plain : &square;
  out[thread_index()] = total + static_cast<int>(mixed.real) + mixed.numbers[2] + shape->area(t);
}

__global__ void barriers(int* out) {
  __shared__ int values[kThreads];
  const int t = threadIdx.x;
  values[t] = t * t;
  if (t >= 100) return;
  int sum = __syncthreads_count(t % 3 == 0) + 1000 * __syncthreads_and(t < 100) +
            2000 * __syncthreads_or(t == 200);
  sum += values[(t + 37) % 100];
  // The two sides of a warp reach different barrier instructions.
  if (t % 2) {
    asm volatile("barrier.sync 1;" ::: "memory");
    values[t] = 1;
  } else {
    sum += values[t + 1];
    asm volatile("barrier.sync 1;" ::: "memory");
  }
  out[thread_index()] = sum;
}

__global__ void producer_and_consumer(int* out) {
  __shared__ int slot[32];
  if (threadIdx.x >= 64) return;
  for (int round = 0; round < 5; ++round) {
    if (threadIdx.x < 32) {
      slot[threadIdx.x] = round * threadIdx.x;
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      out[thread_index()] += slot[63 - threadIdx.x];
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

// Lanes of one warp wait for each other.
__global__ void spin_lock(int* out) {
  if (threadIdx.x % 16 > 2) return;
  while (atomicCAS(&out[0], 0, 1) != 0) {
  }
  __threadfence();
  *static_cast<volatile int*>(&out[1]) += 3;
  __threadfence();
  atomicExch(&out[0], 0);
}

// Each block waits for the one after it.
__global__ void chain_of_blocks(int* out) {
  volatile int* flags = out;
  if (threadIdx.x != 0) return;
  while (blockIdx.x + 1 < gridDim.x && flags[blockIdx.x + 1] == 0) __nanosleep(20);
  flags[blockIdx.x] = flags[blockIdx.x + 1] + blockIdx.x + 1;
}

__global__ void shuffles(int* out) {
  const int t = threadIdx.x;
  if (t >= 96) return;
  unsigned sum = __shfl_sync(kAll, t * 3, t * 7) + 2 * __shfl_up_sync(kAll, t, 3, 8) +
                 3 * __shfl_down_sync(kAll, t, 5, 16) + 5 * __shfl_xor_sync(kAll, t, 9, 4) +
                 static_cast<int>(__shfl_xor_sync(kAll, 0.5 * t, 1));
  if (t % 2) {
    sum += __shfl_xor_sync(kAll, t + 100, 1);
  } else {
    sum *= __shfl_xor_sync(kAll, t + 200, 1);
  }
  out[thread_index()] = sum;
}

__global__ void votes(int* out) {
  const int t = threadIdx.x;
  const unsigned half = t % 32 < 16 ? 0xFFFF : 0xFFFF0000;
  int same = 0;
  unsigned sum = __ballot_sync(half, t % 3 == 0) + __all_sync(half, t < 40) +
                 2 * __any_sync(half, t == 50) + 4 * __uni_sync(half, t > 70) +
                 __match_any_sync(half, t % 5) + __match_all_sync(half, t / 24LL, &same);
  sum += same + __reduce_add_sync(half, t) + __reduce_min_sync(half, 20 - t) +
         __reduce_xor_sync(half, t * t);
  out[thread_index()] = sum;
}

__global__ void groups(int* out) {
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  out[thread_index()] =
      cg::reduce(tile, thread_index(), cg::plus<int>()) + tile.shfl(threadIdx.x, 2);
}

__global__ void whole_grid(int* out) {
  for (int round = 0; round < 3; ++round) {
    const int other = out[(thread_index() + 150) % (kBlocks * kThreads)];
    cg::this_grid().sync();
    out[thread_index()] = other + thread_index();
    cg::this_grid().sync();
  }
}

__global__ void positions(int* out) {
  unsigned lane, below;
  asm("mov.u32 %0, %%laneid; mov.u32 %1, %%lanemask_le;" : "=r"(lane), "=r"(below));
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const long long before = clock64();
  out[block * kThreads + thread] = lane * 1000 + below + gridDim.z + blockDim.z;
  __nanosleep(1000);
  out[block * kThreads + thread] += clock64() > before;
}

void run(const char* name, void (*kernel)(int*), dim3 grid = kBlocks, dim3 block = kThreads) {
  int* out = shared_array<int>(kBlocks * kThreads);
  void* arguments[] = {&out};
  CHECK(kernel == whole_grid ? cudaLaunchCooperativeKernel(kernel, grid, block, arguments)
                             : cudaLaunchKernel(kernel, grid, block, arguments));
  finish();
  show_digest(name, out, kBlocks * kThreads);
}

#define RUN(kernel) run(#kernel, kernel)

int main() {
  RUN(loops);
  RUN(reconverges);
  RUN(jump_table);
  RUN(calls);
  RUN(barriers);
  RUN(producer_and_consumer);
  RUN(spin_lock);
  RUN(chain_of_blocks);
  RUN(shuffles);
  RUN(votes);
  RUN(groups);
  RUN(whole_grid);
  run("positions", positions, dim3(1, 2, 2), dim3(7, 4, 4));
}
