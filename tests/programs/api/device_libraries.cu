// Cooperative groups, libcu++'s atomics, barriers and pipelines, and cuRAND's device API.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <curand_kernel.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "../support.h"

namespace cg = cooperative_groups;

constexpr int kBlocks = 4;
constexpr int kThreads = 128;
constexpr int kAll = kBlocks * kThreads;
constexpr int kRows = 8;  // of results, and of input

__device__ int rank() { return blockIdx.x * kThreads + threadIdx.x; }

__global__ void tiles(const int* in, int* out) {
  const cg::thread_block block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  const auto wide = cg::tiled_partition<64>(block);
  const int value = in[rank()];
  out += rank();
  out[0] = cg::reduce(warp, value, cg::plus<int>()) ^ cg::reduce(wide, value, cg::greater<int>());
  out[kAll] = cg::inclusive_scan(eight, value) + eight.shfl_down(value, 3);
  out[2 * kAll] = eight.ballot(value & 1) + warp.match_any(value & 3);
  out[3 * kAll] = cg::exclusive_scan(cg::labeled_partition(warp, value & 3), value);
  out[4 * kAll] =
      cg::reduce(cg::binary_partition(warp, value > 500), float(value), cg::less<float>());
  if (value % 3 == 0) {
    // Which lanes are together is not promised, but each is counted once.
    const cg::coalesced_group active = cg::coalesced_threads();
    if (active.thread_rank() == 0) atomicAdd(out - rank() + 5 * kAll, active.size());
  }
}

__global__ void whole_grid(const int* in, int* out) {
  const cg::grid_group grid = cg::this_grid();
  out[rank()] = in[rank()];
  for (int row = 1; row < kRows; ++row) {
    grid.sync();
    out[row * kAll + rank()] = out[(row - 1) * kAll + (rank() + 200) % grid.size()] + row;
  }
}

__global__ void __cluster_dims__(2) clusters(const int* in, int* out) {
  __shared__ int values[kThreads];
  const cg::cluster_group cluster = cg::this_cluster();
  values[threadIdx.x] = in[rank()];
  cluster.sync();
  out[rank()] = cluster.map_shared_rank(values, cluster.block_rank() ^ 1)[threadIdx.x];
  cluster.sync();
}

__global__ void group_copies(const int* in, int* out) {
  __shared__ alignas(16) int tile[kThreads];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, tile, in + blockIdx.x * kThreads, sizeof tile);
  cg::wait(block);
  out[rank()] = tile[kThreads - 1 - threadIdx.x];
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> lock(1);

__global__ void atomics(const int* in, int* out) {
  const int value = in[rank()];
  cuda::atomic_ref<int, cuda::thread_scope_device>(out[0]).fetch_add(value,
                                                                     cuda::memory_order_relaxed);
  cuda::atomic_ref<int, cuda::thread_scope_system>(out[1]).fetch_max(value);
  cuda::atomic_ref<float>(reinterpret_cast<float&>(out[2])).fetch_add(value);
  cuda::atomic_ref<short>(reinterpret_cast<short&>(out[3])).fetch_xor(value);
  cuda::atomic_ref<long long, cuda::thread_scope_device> product(
      reinterpret_cast<long long&>(out[4]));
  if (threadIdx.x % 16 == 0) {
    long long seen = product.load(cuda::memory_order_acquire);
    while (!product.compare_exchange_weak(seen, ((seen | 1) * (value | 1)) & 0xFFFF'FFFF'FFFF)) {
    }
    lock.acquire();
    out[6] += value;
    lock.release();
  }
  // Each block waits for the one before it.
  cuda::atomic_ref<int, cuda::thread_scope_device> turn(out[7]);
  if (threadIdx.x != 0) return;
  for (int seen; (seen = turn.load()) != blockIdx.x;) turn.wait(seen);
  out[8] = out[8] * 31 + value;
  turn.store(blockIdx.x + 1, cuda::memory_order_release);
  turn.notify_all();
}

__global__ void barriers(const int* in, int* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ alignas(cuda::latch<cuda::thread_scope_block>) char room[64];
  __shared__ alignas(16) int tile[kThreads];
  auto* latch = reinterpret_cast<cuda::latch<cuda::thread_scope_block>*>(room);
  const cg::thread_block block = cg::this_thread_block();
  if (threadIdx.x == 0) {
    init(&barrier, kThreads);
    new (latch) cuda::latch<cuda::thread_scope_block>(kThreads);
  }
  block.sync();
  for (int row = 0; row < kRows - 1; ++row) {
    const int* from = in + row * kAll + blockIdx.x * kThreads;
    if (row % 2 == 0) {
      cuda::memcpy_async(block, tile, from, cuda::aligned_size_t<16>(sizeof tile), barrier);
    } else {
      cuda::memcpy_async(&tile[threadIdx.x], from + threadIdx.x, sizeof(int), barrier);
    }
    barrier.arrive_and_wait();
    const int value = tile[(threadIdx.x + 37) % kThreads];
    auto token = barrier.arrive();
    out[row * kAll + rank()] = value;
    barrier.wait(std::move(token));
  }
  tile[threadIdx.x] = rank();
  latch->arrive_and_wait();
  out[(kRows - 1) * kAll + rank()] = tile[threadIdx.x ^ 64];
}

__global__ void pipelines(const int* in, int* out) {
  constexpr int kStages = 2;
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, kStages> state;
  __shared__ int tiles[kStages][kThreads];
  const cg::thread_block block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int row = 0, fetched = 0; row < kRows; ++row) {
    for (; fetched < kRows && fetched < row + kStages; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % kStages],
                         in + fetched * kAll + blockIdx.x * kThreads, sizeof tiles[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    out[row * kAll + rank()] = tiles[row % kStages][threadIdx.x ^ 33] + row;
    pipeline.consumer_release();
  }
  block.sync();
  cuda::pipeline<cuda::thread_scope_thread> own = cuda::make_pipeline();
  own.producer_acquire();
  cuda::memcpy_async(&tiles[0][threadIdx.x], in + rank(), sizeof(int), own);
  own.producer_commit();
  own.consumer_wait();
  out[rank()] += tiles[0][threadIdx.x];
  own.consumer_release();
}

template <class State>
__global__ void random_numbers(const int*, int* out) {
  State state;
  curand_init(1234, rank() % 8, rank() / 8, &state);
  out += rank();
  out[0] = curand(&state);
  out[kAll] = __float_as_int(curand_uniform(&state));
  out[2 * kAll] = __double2loint(curand_uniform_double(&state));
  out[3 * kAll] = __double2hiint(curand_normal_double(&state));
  // This passes through approximate instructions, whose last bits may differ.
  out[4 * kAll] = __float2int_rn(curand_normal(&state) * 4);
}

void show(const char* name, void (*kernel)(const int*, int*), bool is_cooperative = false) {
  int* in = shared_array<int>(kRows * kAll);
  int* out = shared_array<int>(kRows * kAll);
  Random random;
  for (int i = 0; i < kRows * kAll; ++i) in[i] = random.next() % 1000;
  void* arguments[] = {&in, &out};
  CHECK(is_cooperative ? cudaLaunchCooperativeKernel(kernel, kBlocks, kThreads, arguments)
                       : cudaLaunchKernel(kernel, kBlocks, kThreads, arguments));
  finish();
  show_digest(name, out, kRows * kAll);
}

int main() {
  show("XORWOW", random_numbers<curandState>);
  show("Philox", random_numbers<curandStatePhilox4_32_10>);
  show("tiles", tiles);
  show("whole grid", whole_grid, true);
  show("atomics", atomics);
  show("group copies", group_copies);
  show("barriers", barriers);
  show("pipelines", pipelines);
  show("clusters", clusters);
}
