// Hopper's instructions that CUDA C++ has no plain words for. The tests use them too.
#pragma once

#include <cstdint>

#define PTX(text, ...) asm volatile(text __VA_ARGS__ : "memory")
#define IN(...) : : __VA_ARGS__
#define ALONE : :

__device__ inline uint32_t in_shared(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

// Swizzled tiles must start on this boundary.
__device__ inline uint8_t* aligned_shared() {
  extern __shared__ __align__(1024) uint8_t dynamic_shared[];
  return dynamic_shared;
}

__device__ inline void sync_cluster() {
  PTX("barrier.cluster.arrive; barrier.cluster.wait;", ALONE);
}

__device__ inline uint32_t cluster_rank() {
  uint32_t rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

__device__ inline uint32_t in_block(uint32_t address, uint32_t rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

struct Mbarrier {
  __device__ uint32_t address() const { return in_shared(this); }

  __device__ void init(uint32_t arrivals) {
    PTX("mbarrier.init.shared.b64 [%0], %1; fence.mbarrier_init.release.cluster; "
        "fence.proxy.async;",
        IN("r"(address()), "r"(arrivals)));
  }
  __device__ void arrive_expecting(uint32_t bytes) {
    PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;", IN("r"(address()), "r"(bytes)));
  }
  __device__ void arrive_in(uint32_t rank) {
    PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];", IN("r"(in_block(address(), rank))));
  }
  __device__ void wait(uint32_t parity) {
    PTX("{.reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], "
        "%1;"
        "@!p bra again;}",
        IN("r"(address()), "r"(parity)));
  }

  uint64_t state;
};

template <class... Parameters, class... Arguments>
cudaError_t launch_clusters(void (*kernel)(Parameters...), dim3 grid, dim3 cluster, dim3 block,
                            size_t shared_bytes, Arguments... arguments) {
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
  const cudaLaunchConfig_t config{grid, block, shared_bytes, nullptr, &attribute, 1};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}
