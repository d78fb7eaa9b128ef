// `planted CASE` runs a kernel with one mistake, on the line that ends in a comment with the case's
// name. Cases that start with `sound` have none.
#include <cuda/barrier>

#include "../support.h"

constexpr int kThreads = 64;
#define KERNEL(name) __global__ void name(int* in, int* out)
#define T threadIdx.x

KERNEL(one_byte_past) {
  reinterpret_cast<char*>(out)[4 * kThreads - 63 + T] = 1;  // one_byte_past
}
KERNEL(before) {
  out[T] = in[int(T) - 1];  // before
}
// Without the sanitizer, this is where `out` lies.
KERNEL(neighbour) {
  in[T + 128] = 1;  // neighbour
}
__device__ int table[kThreads];
KERNEL(past_variable) {
  table[T + 1] = 1;  // past_variable
}
KERNEL(past_shared) {
  __shared__ int first[kThreads], second[kThreads];
  first[T] = second[T] = in[T];
  __syncthreads();
  out[T] = first[T + 1] + second[T ^ 1];  // past_shared
}
KERNEL(past_local) {
  int mine[8];
  for (int i = 0; i < 8; ++i) mine[i] = in[i];
  out[T] = mine[in[T] + 8];  // past_local
}
KERNEL(past_heap) {
  volatile int* block = static_cast<int*>(malloc(12));
  block[T % 4] = 1;  // past_heap
}
KERNEL(freed) {
  out[T] = in[T];  // freed
}
KERNEL(freed_heap) {
  volatile int* block = static_cast<int*>(malloc(12));
  free(const_cast<int*>(block));
  block[0] = 1;  // freed_heap
}
KERNEL(unwritten) {
  const int value = in[T];  // unwritten
  out[T] = value * 3 + 1;
}
KERNEL(unwritten_branch) {
  if (in[T] == 12345) atomicAdd(out, 1);  // unwritten_branch
}
KERNEL(unwritten_bins) {
  atomicAdd(&in[T % 8], 1);  // unwritten_bins
}
KERNEL(unwritten_shared) {
  __shared__ int tile[kThreads];
  if (T < 63) tile[T] = in[T];
  __syncthreads();
  int value = tile[T];  // unwritten_shared
  for (int step = 16; step != 0; step /= 2) value += __shfl_down_sync(~0U, value, step);
  if (T % 32 == 0) out[T] = value;
}

KERNEL(unwritten_lane) {
  __shared__ int tile[kThreads];
  if (T != 9) tile[T] = in[T];
  __syncthreads();
  out[T] = tile[T ^ 1];  // unwritten_lane
}
KERNEL(no_barrier) {
  __shared__ int tile[kThreads];
  tile[T] = in[T];
  out[T] = tile[T ^ 32];  // no_barrier
}
KERNEL(overwritten) {
  __shared__ int tile[kThreads];
  tile[T] = in[T];
  __syncthreads();
  out[T] = tile[T ^ 32];  // overwritten
  tile[T] = out[T] + 1;
}
KERNEL(within_warp) {
  __shared__ int tile[kThreads];
  tile[T] = in[T];
  out[T] = tile[T ^ 1];  // within_warp
}
// All read one word, and the one that writes it is in the midst of them.
KERNEL(broadcast) {
  __shared__ int word;
  if (T == 0) word = 0;
  __syncthreads();
  if (T >= 32) return;
  out[T] = word;
  if (T == 9) word = in[T];  // broadcast
}
KERNEL(all_write) {
  __shared__ int winner;
  winner = T;  // all_write
  __syncthreads();
  out[T] = winner;
}
KERNEL(half_barrier) {
  if (T < 32) __syncthreads();  // half_barrier
  out[T] = 1;
}
KERNEL(two_barriers) {
  if (T < 32) {
    out[T] = 1;
    __syncthreads();  // two_barriers
    out[T] = in[T];
  } else {
    atomicAdd(&out[T], 1);
    __syncthreads();  // two_barriers
    atomicAdd(&out[T], 2);
  }
}
KERNEL(half_shuffle) {
  int value = in[T];
  if (T % 32 < 16) value = __shfl_xor_sync(~0U, value, 16);  // half_shuffle
  out[T] = value;
}
KERNEL(not_in_mask) {
  out[T] = __ballot_sync(0xFFFF, in[T]);  // not_in_mask
}

KERNEL(sound_early_return) {
  __shared__ int tile[kThreads];
  if (T >= 40) return;
  tile[T] = in[T];
  __syncthreads();
  out[T] = tile[39 - T];
}
KERNEL(sound_discarded) {
  __shared__ int tile[kThreads];
  if (T < 40) tile[T] = in[T];
  __syncthreads();
  const int value = static_cast<volatile int*>(tile)[T] * 3;
  out[T] = T < 40 ? value : 0;
}
KERNEL(sound_orders) {
  __shared__ int tile[kThreads], flag, any;
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (T == 0) flag = 0, init(&barrier, kThreads);
  any = 1;
  __syncthreads();
  tile[T] = in[T];
  __syncwarp();
  int sum = any + tile[T ^ 1];
  barrier.arrive_and_wait();
  sum += tile[T ^ 32];
  __syncthreads();
  if (T == 0) tile[0] = sum, __threadfence_block(), atomicExch(&flag, 1);
  if (T == 32) {
    while (atomicAdd(&flag, 0) == 0) continue;
    __threadfence_block();
    sum += tile[0];
  }
  out[T] = sum;
}

KERNEL(stuck_on_flag) {
  while (static_cast<volatile int*>(in)[0] == 0) continue;  // stuck_on_flag
}
KERNEL(stuck_at_barriers) {
  if (T < 32) {
    asm volatile("bar.sync 1, 64;");  // stuck_at_barriers
  } else {
    asm volatile("bar.sync 2, 64;");
  }
}

#define CASE(name) \
  { #name, name }

int main(int, char** argv) {
  const struct {
    std::string name;
    void (*kernel)(int*, int*);
  } cases[] = {CASE(one_byte_past),    CASE(before),
               CASE(neighbour),        CASE(past_variable),
               CASE(past_shared),      CASE(past_local),
               CASE(past_heap),        CASE(freed),
               CASE(freed_heap),       CASE(unwritten),
               CASE(unwritten_branch), CASE(unwritten_bins),
               CASE(unwritten_shared), CASE(no_barrier),
               CASE(overwritten),      CASE(within_warp),
               CASE(broadcast),        CASE(unwritten_lane),
               CASE(all_write),        CASE(half_barrier),
               CASE(two_barriers),     CASE(half_shuffle),
               CASE(not_in_mask),      CASE(sound_early_return),
               CASE(sound_discarded),  CASE(sound_orders),
               CASE(stuck_on_flag),    CASE(stuck_at_barriers)};
  for (const auto& [name, kernel] : cases) {
    if (name != argv[1]) continue;
    int *in, *out;
    CHECK(cudaMalloc(&in, 4 * kThreads));
    CHECK(cudaMalloc(&out, 4 * kThreads));
    CHECK(cudaMemset(out, 0, 4 * kThreads));
    const bool is_unwritten = name.rfind("unwritten", 0) == 0 && name != "unwritten_shared";
    if (!is_unwritten) CHECK(cudaMemcpy(in, out, 4 * kThreads, cudaMemcpyDeviceToDevice));
    if (name == "freed") CHECK(cudaFree(in));
    kernel<<<1, kThreads>>>(in, out);
    std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
    return 0;
  }
  return 2;
}
