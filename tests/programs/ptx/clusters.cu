// Clusters: their special registers, each other's shared memory, and their launches.
#include "hopper.h"

constexpr int kThreads = 64;
constexpr int kWords = 32;  // for each thread

__device__ uint32_t* own_results(uint32_t* out) {
  const uint32_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  return out + (block * kThreads + threadIdx.x) * kWords;
}

__device__ uint32_t cluster_size() {
  uint32_t size;
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
  return size;
}

__global__ void positions(uint32_t* out) {
  out = own_results(out);
#define READ(name) asm("mov.u32 %0, %%" name ";" : "=r"(*out++));
#define READ_AXES(name) READ(name ".x") READ(name ".y") READ(name ".z")
  READ_AXES("clusterid");
  READ_AXES("nclusterid");
  READ_AXES("cluster_ctaid");
  READ_AXES("cluster_nctaid");
  READ("cluster_ctarank");
  READ("cluster_nctarank");
  asm("{.reg .pred p; mov.pred p, %%is_explicit_cluster; selp.u32 %0, 1, 0, p;}" : "=r"(*out++));
  asm("{.reg .b64 a; mov.u64 a, %%current_graph_exec; cvt.u32.u64 %0, a;}" : "=r"(*out++));
}

__global__ void addresses(uint32_t* out) {
  __shared__ uint32_t value;
  __shared__ uint32_t* volatile passed;
  out = own_results(out);
  const uint32_t other = threadIdx.x % cluster_size();
  value = blockIdx.x + 100;
  passed = &value;
  sync_cluster();
  uint32_t* mapped = static_cast<uint32_t*>(__cluster_map_shared_rank(&value, other));
  *out++ = *mapped;
  *out++ = mapped == &value;
  *out++ = __isShared(mapped) + 2 * __isClusterShared(mapped) + 4 * __isGlobal(mapped);
  *out++ = __cluster_query_shared_rank(mapped);
  *out++ = **static_cast<uint32_t* volatile*>(
      __cluster_map_shared_rank(const_cast<uint32_t**>(&passed), other));
  PTX("{.reg .b64 a, g; .reg .b32 s; cvta.to.shared::cluster.u64 a, %4; ld.shared::cluster.u32 %0, "
      "[a];"
      "cvta.shared::cluster.u64 g, a; ld.u32 %1, [g]; mapa.shared::cluster.u64 a, a, 0; "
      "ld.shared::cluster.u32 %2, [a];"
      "getctarank.shared::cluster.u32 %3, %5;}",
      : "=&r"(out[0]), "=&r"(out[1]), "=&r"(out[2]), "=&r"(out[3])
      : "l"(mapped), "r"(in_block(in_shared(&value), other)));
  sync_cluster();
}

// Values go round the cluster, through shared and through global memory.
__global__ void ring(uint32_t* out) {
  __shared__ uint32_t inbox[kThreads], total;
  uint32_t* own = own_results(out);
  const uint32_t t = threadIdx.x;
  const uint32_t next = (cluster_rank() + 1) % cluster_size();
  const uint32_t* neighbour =
      own + (static_cast<int>(next) - static_cast<int>(cluster_rank())) * kThreads * kWords;
  uint32_t value = blockIdx.x * 1000 + t;
  total = 0;
  sync_cluster();
  for (int turn = 1; turn < 12; ++turn) {
    PTX("st.shared::cluster.u32 [%0], %1; red.shared::cluster.add.u32 [%2], %1;",
        IN("r"(in_block(in_shared(&inbox[(t + turn) % kThreads]), next)), "r"(value),
           "r"(in_block(in_shared(&total), t % cluster_size()))));
    own[turn] = value;
    PTX("barrier.cluster.arrive.release.aligned; barrier.cluster.wait.acquire.aligned;", ALONE);
    value = inbox[t] * 3 + total + neighbour[turn];
    PTX("barrier.cluster.arrive.relaxed;", ALONE);
    own[0] += value;
    PTX("barrier.cluster.wait;", ALONE);
  }
}

// Threads that have left do not hold the barrier up.
__global__ void leavers(uint32_t* out) {
  for (uint32_t turn = 0; turn <= cluster_rank() * 2 + threadIdx.x / 32; ++turn) {
    sync_cluster();
    ++*own_results(out);
  }
}

__global__ void messages(uint32_t* out) {
  __shared__ __align__(16) uint32_t inbox[kThreads][kWords], outbox[kThreads * 4];
  __shared__ Mbarrier barrier;
  const uint32_t t = threadIdx.x;
  const uint32_t next = (cluster_rank() + 1) % cluster_size();
  for (int i = 0; i < kWords; ++i) inbox[t][i] = t * 77 + i;
  for (int i = 0; i < 4; ++i) outbox[t * 4 + i] = blockIdx.x * 999 + t * 50 - i;
  if (t == 0) barrier.init(2);
  PTX("fence.proxy.async.shared::cluster;", ALONE);
  sync_cluster();
  if (t == 0) barrier.arrive_in(next);
  if (t == 1) barrier.arrive_expecting(kThreads * (4 + 8 + 16 + 16 + 4 * 4 + 8 + 2 * 16));
#define TELLS ".mbarrier::complete_tx::bytes"
  PTX("st.async.weak.shared::cluster" TELLS
      ".b32 [%0], %2, [%1];"
      "st.async.shared::cluster" TELLS
      ".u64 [%0+8], %3, [%1];"
      "st.async.shared::cluster" TELLS
      ".v4.b32 [%0+16], {%2, %2, %0, %2}, [%1];"
      "st.async.shared::cluster" TELLS
      ".v2.b64 [%0+32], {%3, %3}, [%1];"
      "red.async.relaxed.cluster.shared::cluster" TELLS
      ".add.u32 [%0+48], %2, [%1];"
      "red.async.relaxed.cluster.shared::cluster" TELLS
      ".min.s32 [%0+52], %2, [%1];"
      "red.async.relaxed.cluster.shared::cluster" TELLS
      ".inc.u32 [%0+56], %2, [%1];"
      "red.async.relaxed.cluster.shared::cluster" TELLS
      ".xor.b32 [%0+60], %2, [%1];"
      "red.async.relaxed.cluster.shared::cluster" TELLS
      ".add.u64 [%0+64], %3, [%1];"
      "cp.async.bulk.shared::cluster.shared::cta" TELLS
      " [%0+80], [%4], 16, [%1];"
      "cp.reduce.async.bulk.shared::cluster.shared::cta" TELLS ".max.u32 [%0+96], [%4], 16, [%1];",
      IN("r"(in_block(in_shared(inbox[t]), next)), "r"(in_block(barrier.address(), next)),
         "r"(blockIdx.x * 1000 + t * 9 - 300), "l"(0x100000001ULL * t - blockIdx.x),
         "r"(in_shared(&outbox[t * 4]))));
  barrier.wait(0);
  inbox[t][6] = 0;  // an address
  for (int i = 0; i < kWords; ++i) own_results(out)[i] = inbox[t][i];
  sync_cluster();
}

__device__ __align__(16) uint32_t table[8 * kThreads];

// Each block fetches a part, for the even blocks and itself.
__global__ void multicast(uint32_t* out) {
  __shared__ __align__(16) uint32_t parts[8][kThreads];
  __shared__ Mbarrier barrier;
  const uint32_t rank = cluster_rank();
  for (auto& part : parts) part[threadIdx.x] = 0;
  if (threadIdx.x == 0) barrier.init(1);
  PTX("fence.proxy.async;", ALONE);
  sync_cluster();
  if (threadIdx.x == 0) {
    barrier.arrive_expecting(sizeof parts[0] * (rank % 2 == 0 ? cluster_size() : 1));
    PTX("cp.async.bulk.shared::cluster.global" TELLS
        ".multicast::cluster [%0], [%1], 256, [%2], %3;",
        IN("r"(in_shared(parts[rank])), "l"(table + rank * kThreads), "r"(barrier.address()),
           "h"(static_cast<uint16_t>((0x55 & ((1 << cluster_size()) - 1)) | 1 << rank))));
  }
  barrier.wait(0);
  for (int i = 0; i < 8; ++i) own_results(out)[i] = parts[i][threadIdx.x];
  sync_cluster();
}

__global__ void __cluster_dims__(2, 1, 2) fixed(uint32_t* out) {
  *own_results(out) = cluster_rank();
}
__global__ void __cluster_dims__() unsized(uint32_t* out) { *own_results(out) = cluster_rank(); }
__global__ void __launch_bounds__(kThreads, 1, 2) bounded(uint32_t* out) { *own_results(out) = 1; }

int main() {
  CHECK(cudaMemcpyToSymbol(table, random_array<uint32_t>(8 * kThreads), sizeof table));
  const auto run = [](const std::string& name, void (*kernel)(uint32_t*), dim3 grid, dim3 cluster) {
    const size_t words = grid.x * grid.y * grid.z * kThreads * kWords;
    uint32_t* out = shared_array<uint32_t>(words);
    if (cluster.x == 0) {
      kernel<<<grid, kThreads>>>(out);
    } else {
      launch_clusters(kernel, grid, cluster, kThreads, 0, out);
    }
    const std::string status = cudaGetErrorName(cudaGetLastError());
    finish();
    show_digest(name + " in clusters of " + std::to_string(cluster.x * cluster.y * cluster.z) +
                    ": " + status,
                out, words);
  };
  const dim3 none(0, 0, 0);
  for (const dim3 cluster : {none, dim3(1), dim3(2, 3, 1), dim3(2, 2, 2), dim3(3), dim3(4, 2, 2)})
    run("positions", positions, {4, 6, 4}, cluster);
  for (const int size : {2, 3, 8}) {
    run("addresses", addresses, 24, size);
    run("ring", ring, 24, size);
    run("leavers", leavers, 24, size);
    run("messages", messages, 24, size);
    run("multicast", multicast, 24, size);
  }
  run("ring", ring, 3, none);
  run("many rings", ring, 1200, 4);
  run("fixed", fixed, {4, 1, 4}, none);
  run("fixed, on an odd grid", fixed, {4, 1, 3}, none);
  run("fixed, against its size", fixed, {4, 1, 4}, 4);
  run("unsized", unsized, 4, none);
  run("unsized", unsized, 4, 2);
  run("bounded", bounded, 4, 2);
  run("bounded", bounded, 4, 4);
  CHECK(cudaFuncSetAttribute(ring, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  run("large rings", ring, 32, 16);
  run("too large rings", ring, 34, 17);
}
