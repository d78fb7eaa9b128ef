// Hopper's instructions, used wrongly.
#include <sys/wait.h>
#include <unistd.h>

#include "hopper.h"

// `text` finds shared memory in %0, global memory in %1, an mbarrier in %2, a map in %3 and 0 in
// %4.
#define FAULT(text)                                                                             \
  provoke(text, [] __device__(uint32_t shared, void* global, uint32_t barrier, const void* map, \
                              int zero) {                                                       \
    PTX("{.reg .b32 a, b; .reg .b64 c;" text "}",                                               \
        IN("r"(shared), "l"(global), "r"(barrier), "l"(map), "r"(zero)));                       \
  })

template <class Body>
__global__ void misuse(Body body, void* global, const __grid_constant__ CUtensorMap map, int zero) {
  __shared__ Mbarrier barrier;
  barrier.init(1);
  sync_cluster();
  if (blockIdx.x == 0) body(in_shared(aligned_shared()), global, barrier.address(), &map, zero);
  PTX("cp.async.wait_all; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; nanosleep.u32 "
      "20000;",
      ALONE);
  sync_cluster();
}

// A fault lasts as long as its process.
template <class Body>
void provoke(const char* name, Body body) {
  if (fork() != 0) {
    wait(nullptr);
    return;
  }
  void* global = nullptr;
  CHECK(cudaMalloc(&global, 4096));
  const cuuint64_t sizes[] = {64, 64}, stride = 64;
  const cuuint32_t box[] = {16, 4}, steps[] = {1, 1};
  CUtensorMap map;
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, global, sizes, &stride, box, steps,
                         {}, {}, {}, {});
  CHECK(launch_clusters(misuse<Body>, 2, 2, 1, 1024, body, global, map, 0));
  std::printf("%s %s\n", cudaGetErrorName(cudaDeviceSynchronize()), name);
  std::exit(0);
}

#define LOAD ".shared::cluster.global.mbarrier::complete_tx::bytes "
#define STORE ".global.shared::cta.bulk_group "

int main() {
  FAULT("cp.async.bulk" LOAD "[%0], [%1], 16, [%2];");
  FAULT("cp.async.cg.shared.global [%0], [%1+8], 16;");
  FAULT("cp.async.bulk" LOAD "[%0], [%1+8], 16, [%2];");
  FAULT("cp.async.bulk" LOAD "[%0+8], [%1], 16, [%2];");
  FAULT("cp.async.bulk" LOAD "[%0+100000], [%1], 16, [%2];");
  FAULT("cvt.u64.u32 c, %4; cp.async.bulk" STORE "[c], [%0], 16;");
  FAULT("cp.async.bulk.tensor.2d" LOAD "[%0], [%3, {3, 0}], [%2];");
  FAULT("cp.async.bulk.tensor.2d" LOAD "[%0+16], [%3, {0, 0}], [%2];");
  FAULT("cp.async.bulk.tensor.1d" LOAD "[%0], [%3, {0}], [%2];");
  FAULT("cp.async.bulk.tensor.2d" STORE "[%3, {0, -1}], [%0];");
  FAULT("cp.reduce.async.bulk.tensor.2d.add" STORE "[%3, {0, 0}], [%0];");
  FAULT("mbarrier.arrive.shared.b64 _, [%2+4];");
  FAULT("mapa.shared::cluster.u32 a, %0, 5; st.shared::cluster.u32 [a], 1;");
  FAULT("mapa.shared::cluster.u32 a, %0, 1; st.shared::cluster.u32 [a+100000], 1;");
  FAULT(
      "add.u32 a, %4, 100000; alloca.u32 b, a; st.local.u32 [b], a; add.u32 b, b, %4; ld.local.u32 "
      "a, [b]; st.global.u32 [%1], a;");
}
