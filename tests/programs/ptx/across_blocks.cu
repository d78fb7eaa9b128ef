// Shared addresses that pass between the blocks of a cluster, and bulk copies by a whole warp.
#include <cooperative_groups.h>

#include "hopper.h"

__device__ unsigned load_from_cluster(unsigned address) {
  asm volatile("ld.shared::cluster.u32 %0, [%0];" : "+r"(address)::"memory");
  return address;
}

// The addresses travel through global memory, and the kernel has no `mapa`.
__global__ void __cluster_dims__(4, 1, 1) pass_addresses(unsigned long long* mail, unsigned* out) {
  __shared__ unsigned fixed[32];
  extern __shared__ unsigned dynamic[];
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned rank = cluster.block_rank();
  fixed[threadIdx.x] = 100 * rank + threadIdx.x;
  dynamic[threadIdx.x] = 1000 * rank;
  unsigned long long* own = mail + 3 * blockIdx.x;
  own[0] = __cvta_generic_to_shared(fixed + 3);
  own[1] = __cvta_generic_to_shared(dynamic + 1);
  own[2] = reinterpret_cast<unsigned long long>(fixed + 5);
  cluster.sync();
  const unsigned long long* other = mail + 3 * (blockIdx.x ^ 3);
  out += 6 * blockIdx.x;
  out[0] = load_from_cluster(other[0]);
  out[1] = load_from_cluster(other[1]);
  out[2] = *reinterpret_cast<volatile unsigned*>(other[2]);
  out[3] = load_from_cluster(__cvta_generic_to_shared(reinterpret_cast<void*>(other[2])));
  out[4] = load_from_cluster(own[0] & 0xFFFFFF);
  out[5] = own[0] >> 24;
  cluster.sync();
}

__global__ void store_by_warp(unsigned* out, bool reduces, unsigned stride) {
  __shared__ alignas(128) unsigned staged[256];
  for (unsigned i = threadIdx.x; i < 256; i += 32) staged[i] = i;
  asm volatile("fence.proxy.async;");
  __syncwarp();
  const unsigned from = __cvta_generic_to_shared(staged);
  out += stride * (threadIdx.x / 16);
  if (reduces) {
    asm volatile(
        "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 1024;" ::"l"(out),
        "r"(from)
        : "memory");
  } else {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 1024;" ::"l"(out),
                 "r"(from)
                 : "memory");
  }
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

__global__ void __cluster_dims__(2, 1, 1) load_as_own(unsigned* out) {
  __shared__ unsigned word;
  unsigned address = __cvta_generic_to_shared(&word);
  asm volatile("mapa.shared::cluster.u32 %0, %0, 0; ld.shared.u32 %0, [%0];" : "+r"(address));
  *out = address;
  cooperative_groups::this_cluster().sync();
}

int main() {
  for (const bool reduces : {false, true}) {
    for (const unsigned stride : {0, 256}) {
      unsigned* out = shared_array<unsigned>(512);
      store_by_warp<<<1, 32>>>(out, reduces, stride);
      finish();
      std::printf("%s, %u apart: %u %u\n", reduces ? "reduced" : "stored", stride, out[1],
                  out[257]);
    }
  }
  unsigned* out = shared_array<unsigned>(48);
  pass_addresses<<<8, 32, 128>>>(shared_array<unsigned long long>(24), out);
  finish();
  for (int i = 0; i < 48; ++i) std::printf("%u%c", out[i], i % 6 == 5 ? '\n' : ' ');
  load_as_own<<<2, 1>>>(out);
  SHOW(cudaDeviceSynchronize());
}
