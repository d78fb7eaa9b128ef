// `planted_races CASE` has one race, between the lines whose comments hold the case's name.
// `planted_races CASE mended` does what the sanitizer advises, and has none.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_pipeline.h>

#include <cuda/atomic>
#include <cuda/ptx>
#include <functional>
#include <map>

#include "../support.h"

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;

constexpr int kThreads = 64;
constexpr int kBlocks = 4;
constexpr int kWords = 1024;
#define kCluster ptx::space_cluster
#define kGlobal ptx::space_global
#define kShared ptx::space_shared
#define KERNEL(name) __global__ void name(int* data, int* flag, int* out, bool mended)
#define T threadIdx.x
#define B blockIdx.x

KERNEL(sum) {
  if (T != 0) return;
  if (mended) return void(atomicAdd(out, data[B] + 1));
  *out += data[B] + 1;  // sum
}
KERNEL(lanes) {
  if (B != 0 || T >= 32) return;
  data[T] = T;  // lanes
  if (mended) __syncwarp();
  out[T] = data[T ^ 1];  // lanes
}
KERNEL(warps) {
  data[B * kThreads + T] = T;  // warps
  if (mended) __syncthreads();
  out[B * kThreads + T] = data[B * kThreads + (T ^ 32)];  // warps
}
KERNEL(blocks) {
  const int left = data[(B + 1) % kBlocks * kThreads + T];  // blocks
  if (mended) cg::this_grid().sync();
  data[B * kThreads + T] = left + 1;  // blocks
}
KERNEL(last_wins) {
  if (!mended || (B == 0 && T == 0)) out[T / 32] = B;  // last_wins
}
KERNEL(bytes) {
  const int own = T * kBlocks + B;
  reinterpret_cast<char*>(out)[mended || own != 6 ? own : 5] = own;  // bytes
}
KERNEL(atomic_and_plain) {
  if (B == 0 && T == 0 && !mended) *out = 0;  // atomic_and_plain
  atomicAdd(out, 1);                          // atomic_and_plain
}
KERNEL(narrow_atomic) {
  if (mended) return void(atomicAdd(out, 1));
  atomicAdd_block(out, 1);  // narrow_atomic
}

__device__ __forceinline__ void await(int* flag) {
  while (atomicAdd(flag, 0) == 0) continue;
}
KERNEL(no_fence) {
  if (T == 0 && B == 1) {
    data[0] = 1;  // no_fence
    if (mended) __threadfence();
    atomicExch(flag, 1);
  } else if (T == 0 && B == 0) {
    await(flag);
    __threadfence();
    *out = data[0];  // no_fence
  }
}
KERNEL(no_second_fence) {
  if (T == 0 && B == 1) {
    data[0] = 1;  // no_second_fence
    __threadfence();
    *static_cast<volatile int*>(flag) = 1;
  } else if (T == 0 && B == 0) {
    await(flag);
    if (mended) __threadfence();
    *out = data[0];  // no_second_fence
  }
}
KERNEL(narrow_fence) {
  if (T == 0 && B == 1) {
    data[0] = 1;  // narrow_fence
    mended ? __threadfence() : __threadfence_block();
    atomicExch(flag, 1);
  } else if (T == 0 && B == 0) {
    await(flag);
    __threadfence();
    *out = data[0];  // narrow_fence
  }
}
KERNEL(relaxed) {
  const cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
  if (B == 1) {
    data[T] = 1;  // relaxed
    __syncthreads();
    if (T == 0) ready.store(1, mended ? cuda::memory_order_release : cuda::memory_order_relaxed);
  } else if (B == 0) {
    while (T == 0 && ready.load(cuda::memory_order_acquire) == 0) continue;
    __syncthreads();
    out[T] = data[T];  // relaxed
  }
}
KERNEL(lock) {
  if (T % 16 != 0) return;
  while (atomicCAS(flag, 0, 1) != 0) continue;
  if (mended) __threadfence();
  *out += 1;  // lock
  if (mended) __threadfence();
  atomicExch(flag, 0);
}
KERNEL(last_block) {
  __shared__ bool is_last;
  data[B * kThreads + T] = T;  // last_block
  if (mended) __threadfence();
  __syncthreads();
  if (T == 0) is_last = atomicAdd(flag, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  if (T == 0) *flag = 0;
  __threadfence();
  for (int block = 0; block < kBlocks; ++block) out[T] += data[block * kThreads + T];  // last_block
}
__global__ void __cluster_dims__(2) cluster(int* data, int*, int* out, bool mended) {
  __shared__ int tile[kThreads];
  cg::this_cluster().sync();
  tile[T] = data[T];  // cluster
  if (mended) cg::this_cluster().sync();
  out[B * kThreads + T] = cg::this_cluster().map_shared_rank(tile, B % 2 ^ 1)[T];  // cluster
  cg::this_cluster().sync();
}

KERNEL(async_copy) {
  __shared__ int tile[2][kThreads];
  for (int stage = 0; stage < 2; ++stage) {
    __pipeline_memcpy_async(&tile[stage][T], &data[T], 4);  // async_copy
    __pipeline_commit();
  }
  mended ? __pipeline_wait_prior(0) : __pipeline_wait_prior(1);
  __syncthreads();
  const int first = tile[0][T ^ 32];
  out[B * kThreads + T] = first + tile[1][T ^ 32];  // async_copy
}
KERNEL(async_neighbour) {
  __shared__ int tile[kThreads];
  __pipeline_memcpy_async(&tile[T], &data[T], 4);  // async_neighbour
  __pipeline_commit();
  __pipeline_wait_prior(0);
  const int own = tile[T];
  if (mended) __syncthreads();
  out[B * kThreads + T] = own + tile[T ^ 32];  // async_neighbour
}
KERNEL(bulk_load) {
  __shared__ alignas(16) int tile[kThreads];
  __shared__ uint64_t full;
  if (T == 0) {
    ptx::mbarrier_init(&full, 1);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full,
                                   sizeof tile);
    ptx::cp_async_bulk(kCluster, kGlobal, tile, data, sizeof tile, &full);  // bulk_load
  }
  __syncthreads();
  while (mended && !ptx::mbarrier_try_wait_parity(&full, 0)) continue;
  out[B * kThreads + T] = tile[T];  // bulk_load
}
__device__ __forceinline__ void fill_for_copy(int* tile) {
  tile[T] = T;
  ptx::fence_proxy_async();
  __syncthreads();
}
KERNEL(bulk_source) {
  __shared__ alignas(16) int tile[kThreads];
  fill_for_copy(tile);
  if (T == 0) {
    ptx::cp_async_bulk(kGlobal, kShared, data + B * kThreads, tile, sizeof tile);  // bulk_source
    ptx::cp_async_bulk_commit_group();
    if (mended) ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
  }
  __syncthreads();
  static_cast<volatile int*>(tile)[T] = 0;  // bulk_source
}
KERNEL(bulk_store) {
  __shared__ alignas(16) int tile[kThreads];
  fill_for_copy(tile);
  if (T == 0) {
    ptx::cp_async_bulk(kGlobal, kShared, data + B * kThreads, tile, sizeof tile);  // bulk_store
    ptx::cp_async_bulk_commit_group();
    mended ? ptx::cp_async_bulk_wait_group(ptx::n32_t<0>())
           : ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
  }
  __syncthreads();
  out[B * kThreads + T] = data[B * kThreads + T];  // bulk_store
}

// As Thrust does it in place: a block says that it has read, without a fence.
KERNEL(overwritten) {
  if (B == 1) {
    out[T] = data[T];  // overwritten
    __syncthreads();
    if (T == 0) *static_cast<volatile int*>(flag) = 1;
  } else if (B == 0) {
    while (mended && *static_cast<volatile int*>(flag) == 0) continue;
    data[T] = 1;  // overwritten
  }
}

KERNEL(same_value) {
  *flag = 1;       // same_value
  out[T] = T * T;  // same_value
}

__global__ void produce(int* data) {
  data[T] = T;  // streams graph copy_out destroyed
}
__global__ void consume(const int* data, int* out) {
  out[T] = data[T];  // streams graph copy_in destroyed
}
__global__ void count(int* out, bool is_wide) {
  if (is_wide) return void(atomicAdd_system(out, 1));
  atomicAdd(out, 1);  // fill two_gpus
}
__global__ void send(int* data, int* flag, bool mended) {
  *data = 1;  // between_kernels
  if (mended) __threadfence();
  atomicExch(flag, 1);
}
__global__ void receive(int* data, int* flag, int* out) {
  await(flag);
  __threadfence();
  *out = *data;  // between_kernels
}

int main(int argc, char** argv) {
  bool mended = argc > 2;
  int *data, *flag, *out, *pinned;
  for (int** each : {&data, &flag, &out}) {
    CHECK(cudaMalloc(each, 4 * kWords));
    CHECK(cudaMemset(*each, 0, 4 * kWords));
  }
  CHECK(cudaMallocHost(&pinned, 4 * kWords));
  cudaStream_t first, second;
  CHECK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  finish();
  const auto follow = [](cudaStream_t earlier, cudaStream_t later) {
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    CHECK(cudaEventRecord(event, earlier));
    CHECK(cudaStreamWaitEvent(later, event));
  };
  const auto in_two_streams = [&] {
    produce<<<1, kThreads, 0, first>>>(data);
    if (mended) follow(first, second);
    consume<<<1, kThreads, 0, second>>>(data, out);
  };

  std::map<std::string, std::function<void()>> cases;
#define CASE(name) cases[#name] = [&] { name<<<kBlocks, kThreads>>>(data, flag, out, mended); }
  CASE(sum), CASE(lanes), CASE(warps), CASE(cluster), CASE(last_wins), CASE(bytes);
  CASE(atomic_and_plain), CASE(narrow_atomic), CASE(no_fence), CASE(no_second_fence);
  CASE(narrow_fence), CASE(relaxed), CASE(lock), CASE(last_block), CASE(async_copy);
  CASE(async_neighbour), CASE(bulk_load), CASE(bulk_source), CASE(bulk_store), CASE(same_value);
  cases["blocks"] = [&] {
    void* arguments[] = {&data, &flag, &out, &mended};
    CHECK(cudaLaunchCooperativeKernel(blocks, kBlocks, kThreads, arguments));
  };
  CASE(overwritten);
  cases["streams"] = in_two_streams;
  cases["graph"] = [&] {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    follow(first, second);
    in_two_streams();
    follow(second, first);
    CHECK(cudaStreamEndCapture(first, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    for (int i = 0; i < 2; ++i) CHECK(cudaGraphLaunch(executable, first));
  };
  cases["destroyed"] = [&] {
    produce<<<1, kThreads, 0, first>>>(data);
    CHECK(cudaStreamDestroy(first));
    // By then the kernel has ended, but the program cannot know that.
    for (int i = 0; i < 100; ++i) CHECK(cudaMemsetAsync(flag, 0, 4, second));
    if (mended) finish();
    consume<<<1, kThreads, 0, second>>>(data, out);
  };
  cases["copy_in"] = [&] {
    CHECK(cudaMemcpyAsync(data, pinned, 4 * kWords, cudaMemcpyHostToDevice, first));
    if (mended) CHECK(cudaStreamSynchronize(first));
    consume<<<1, kThreads, 0, second>>>(data, out);
  };
  cases["copy_out"] = [&] {
    produce<<<1, kThreads, 0, first>>>(data);
    while (mended && cudaStreamQuery(first) != cudaSuccess) continue;
    CHECK(cudaMemcpy(pinned, data, 4 * kWords, cudaMemcpyDeviceToHost));
  };
  cases["two_copies"] = [&] {
    CHECK(cudaMemcpyAsync(data, pinned, 64, cudaMemcpyHostToDevice, first));
    CHECK(cudaMemcpyAsync(pinned + 16, data + (mended ? 16 : 15), 64, cudaMemcpyDeviceToHost,
                          second));
  };
  cases["fill"] = [&] {
    count<<<1, 1, 0, first>>>(out, false);
    CHECK(cudaMemsetAsync(out, 0, 4, mended ? first : second));
  };
  cases["between_kernels"] = [&] {
    receive<<<1, 1, 0, first>>>(data, flag, out);
    send<<<1, 1, 0, second>>>(data, flag, mended);
  };
  cases["two_gpus"] = [&] {
    for (const int device : {1, 0}) {
      CHECK(cudaSetDevice(device));
      count<<<1, 1>>>(pinned, mended);
    }
    CHECK(cudaSetDevice(1));
  };
  cases["host_read"] = [&] {
    produce<<<1, kThreads>>>(data);
    CHECK(cudaMemcpy(pinned, data, 16, cudaMemcpyDeviceToHost));
    std::printf("%d\n", (mended ? pinned : data)[3]);  // host_read
  };
  cases["host_write"] = [&] {
    std::memset(mended ? pinned : data, 0, 40 * argc);  // host_write
  };
  cases["null"] = [&] { *static_cast<volatile int*>(nullptr) = 0; };
  cases.at(argv[1])();
  finish();
}
