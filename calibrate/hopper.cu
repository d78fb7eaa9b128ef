// Bulk copies, mbarriers, clusters and warpgroup products.
#include "hopper.h"
#include "measure.h"

constexpr int kTurns = 200;

// `batch` copies of `bytes` each are under way at once.
__global__ void bulk_loads(const uint8_t* in, int bytes, int batch) {
  __shared__ Mbarrier barrier;
  barrier.init(1);
  const uint8_t* own = in + blockIdx.x * 32768;
  Stopwatch watch;
  for (int turn = 0; turn < kTurns; ++turn) {
    barrier.arrive_expecting(bytes * batch);
    for (int i = 0; i < batch; ++i) {
      PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];",
          IN("r"(in_shared(aligned_shared()) + i * bytes), "l"(own + i * bytes), "r"(bytes),
             "r"(barrier.address())));
    }
    barrier.wait(turn % 2);
  }
}

__global__ void small_copies(const uint8_t* in) {
  Stopwatch watch;
  for (int turn = 0; turn < kTurns; ++turn) {
    PTX("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;",
        IN("r"(in_shared(aligned_shared())), "l"(in)));
  }
}

// Two warps hand the turn back and forth, in one block or in two.
__global__ void ping_pong() {
  __shared__ Mbarrier barriers[2];
  if (threadIdx.x < 2) barriers[threadIdx.x].init(1);
  sync_cluster();
  const int side = gridDim.x == 1 ? threadIdx.x / 32 : blockIdx.x;
  {
    Stopwatch watch;
    for (int turn = 0; turn < kTurns; ++turn) {
      if (side == 1) barriers[1].wait(turn % 2);
      if (threadIdx.x % 32 == 0) barriers[1 - side].arrive_in(gridDim.x == 1 ? 0 : 1 - side);
      if (side == 0) barriers[0].wait(turn % 2);
    }
  }
  sync_cluster();
}

__global__ void cluster_barriers() {
  Stopwatch watch;
  for (int turn = 0; turn < kTurns; ++turn)
    PTX("barrier.cluster.arrive.relaxed; barrier.cluster.wait;", ALONE);
}

// With one warp each load waits for the last, and with many they fill the link.
__global__ void remote_loads(uint32_t* out) {
  __shared__ uint32_t next[1024];
  next[threadIdx.x] = 0;
  sync_cluster();
  uint32_t at = in_block(in_shared(next + threadIdx.x), 1 - cluster_rank());
  {
    Stopwatch watch;
    for (int turn = 0; turn < kTurns; ++turn)
      PTX("{.reg .b32 step; ld.shared::cluster.u32 step, [%0]; add.u32 %0, %0, step;}",
          : "+r"(at)
          :);
  }
  *out = at;
  sync_cluster();
}

__global__ void time_out() {
  __shared__ Mbarrier barrier;
  barrier.init(1);
  Stopwatch watch;
  PTX("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @p trap;}",
      IN("r"(barrier.address())));
}

void measure_all() {
  constexpr int kShared = 32768;
  uint8_t* in = zeroed<uint8_t>(kShared * kMaxSms);
  const auto each = [](const char* name, double count, auto launch) {
    figure(name, "cycles", [&] { return cycles(launch) / (count * kTurns); });
  };
  each("cp.async.latency", 1, [&] { small_copies<<<1, 1, kShared>>>(in); });
  each("bulk.latency", 1, [&] { bulk_loads<<<1, 1, kShared>>>(in, 16, 1); });
  each("bulk.64_copies_of_16B", 1, [&] { bulk_loads<<<1, 1, kShared>>>(in, 16, 64); });
  each("bulk.16KiB", 1, [&] { bulk_loads<<<1, 1, kShared>>>(in, 16384, 1); });
  each("bulk.32KiB", 1, [&] { bulk_loads<<<1, 1, kShared>>>(in, 16384, 2); });
  each("bulk.32KiB.all_sms", 1, [&] { bulk_loads<<<sm_count(), 1, kShared>>>(in, 16384, 2); });
  each("mbarrier.hand_over", 2, [] { launch_clusters(ping_pong, 1, 1, 64, 0); });
  each("mbarrier.hand_over.cluster", 2, [] { launch_clusters(ping_pong, 2, 2, 32, 0); });
  each("cluster.barrier", 1, [] { launch_clusters(cluster_barriers, 2, 2, 32, 0); });
  auto* out = reinterpret_cast<uint32_t*>(in);
  each("cluster.load.latency", 1, [&] { launch_clusters(remote_loads, 2, 2, 32, 0, out); });
  each("cluster.load.interval", 32, [&] { launch_clusters(remote_loads, 2, 2, 1024, 0, out); });
  figure("mbarrier.time_limit", "cycles", [] { return cycles([] { time_out<<<1, 1>>>(); }); });
}
