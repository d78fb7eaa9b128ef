// Hopper's barriers in shared memory, and the bulk copies that complete on them.
#pragma once

#include "gemm/arguments.h"
#include "memory.cuh"

class Barrier {
 public:
  void initialise(u32 count) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(count));
  }

  void arrive_expecting(u32 bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }

  void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  // At its twin in that block of the cluster.
  void arrive_in(u32 block) {
    asm volatile(
        "{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1;"
        "  mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(address()),
        "r"(block)
        : "memory");
  }

#define ASK_BARRIER(how)                                 \
  asm volatile("{ .reg .pred done; mbarrier." how        \
               ".parity.shared::cta.b64 done, [%1], %2;" \
               "  selp.u32 %0, 1, 0, done; }"            \
               : "=r"(is_done)                           \
               : "r"(address()), "r"(parity)             \
               : "memory")

  bool is_done(u32 parity) {
    u32 is_done = 0;
    ASK_BARRIER("test_wait");
    return is_done != 0;
  }

  void wait(u32 parity) {
    for (u32 is_done = 0; is_done == 0;) ASK_BARRIER("try_wait");
  }

  u32 address() const { return shared_address(&state_); }

 private:
  u64 state_;
};

inline void synchronise_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

inline void prefetch(const TensorMap& map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map)); }

#define TENSOR_LOAD(rank, mode) \
  "cp.async.bulk.tensor." rank ".shared::cluster.global" mode ".mbarrier::complete_tx::bytes"

// To the same place in each of the cluster's kBlocks.
template <int kBlocks>
void load_box(u32 to, const TensorMap& map, int inner, int outer, int batch,
              const Barrier& barrier) {
  if constexpr (kBlocks == 1) {
    asm volatile(TENSOR_LOAD("3d", "") " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to), "l"(&map),
                 "r"(inner), "r"(outer), "r"(batch), "r"(barrier.address())
                 : "memory");
  } else {
    asm volatile(
        TENSOR_LOAD("3d", "") ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
        "l"(&map), "r"(inner), "r"(outer), "r"(batch), "r"(barrier.address()),
        "h"(u16{(1 << kBlocks) - 1})
        : "memory");
  }
}

// One tap of the pixels from `pixel` on.
inline void load_patches(u32 to, const TensorMap& map, const Patches& patches, int pixel, int tap,
                         int channel, const Barrier& barrier) {
  const int x = patches.starts[0] + divide(pixel, patches.pixels[0]) * patches.steps[0];
  const int y = patches.starts[1] + divide(pixel, patches.pixels[1]) * patches.steps[1];
  const u16 right = divide(tap, patches.taps[0]) * patches.dilations[0];
  const u16 down = tap * patches.dilations[1];
  asm volatile(
      TENSOR_LOAD("4d", ".im2col") " [%0], [%1, {%2, %3, %4, %5}], [%6], {%7, %8};" ::"r"(to),
      "l"(&map), "r"(channel), "r"(x), "r"(y), "r"(pixel), "r"(barrier.address()), "h"(right),
      "h"(down)
      : "memory");
}
