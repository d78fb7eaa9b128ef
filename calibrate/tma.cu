// The sustained rate of bulk copies: alone, beside other SMs' of the same lines, and by multicast.
#include <cuda.h>

#include "hopper.h"
#include "measure.h"

constexpr int kStages = 8;
constexpr int kTile = 16384;
constexpr int kTurns = 64;
constexpr int kSpan = kStages * kTile;  // that one block reads, over and over

// A block's tiles lie side by side in rows of 2 KiB.
struct Tiles {
  CUtensorMap map;
  int columns, rows;

  __device__ int bytes() const { return 2 * columns * rows; }
  __device__ int2 corner_of(int block, int tile) const {
    const int sharing = 128 / columns;  // blocks that fill a row together
    return {(block % sharing * kStages + tile) * columns, block / sharing * rows};
  }
};

#define LOAD "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define OPERANDS "r"(to), "l"(&tiles.map), "r"(x), "r"(first.y), "r"(barrier.address())

// Each `sharing` blocks read the same tiles. With multicast they are a cluster, and take turns to
// ask for a tile.
template <bool kMulticast>
__global__ void loads(const __grid_constant__ Tiles tiles, int sharing) {
  __shared__ Mbarrier full[kTurns];
  for (Mbarrier& barrier : full) barrier.init(1), barrier.arrive_expecting(tiles.bytes());
  const int2 first = tiles.corner_of(blockIdx.x / sharing, 0);
  const uint16_t ranks = (1 << sharing) - 1;
  const int rank = kMulticast ? cluster_rank() : 0;
  if (kMulticast) sync_cluster();
  {
    Stopwatch stopwatch;
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      if (turn >= kStages && turn % 2 == 0) full[turn - kStages + 1].wait(0);
      Mbarrier& barrier = full[turn];
      const int x = first.x + turn % kStages * tiles.columns;
      const uint32_t to = in_shared(aligned_shared()) + turn % kStages * kTile;
      if (!kMulticast) PTX(LOAD " [%0], [%1, {%2, %3}], [%4];", IN(OPERANDS));
      if (kMulticast && (turn & sharing - 1) == rank)
        PTX(LOAD ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;", IN(OPERANDS, "h"(ranks)));
    }
    full[kTurns - 1].wait(0);
  }
  for (Mbarrier& barrier : full) barrier.wait(0);
  if (kMulticast) sync_cluster();
}

// With `waits`, each tile is there before the next is asked for.
__global__ void stores(const __grid_constant__ Tiles tiles, bool waits) {
  const int2 first = tiles.corner_of(blockIdx.x, 0);
  Stopwatch stopwatch;
#pragma unroll 8
  for (int turn = 0; turn < kTurns; ++turn) {
    const int x = first.x + turn % kStages * tiles.columns;
    PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {%2, %3}], [%0];"
        "cp.async.bulk.commit_group;",
        IN("r"(in_shared(aligned_shared())), "l"(&tiles.map), "r"(x), "r"(first.y)));
    if (waits) PTX("cp.async.bulk.wait_group 0;", ALONE);
  }
  PTX("cp.async.bulk.wait_group 0;", ALONE);
}

__global__ void one_at_a_time(const __grid_constant__ Tiles tiles) {
  __shared__ Mbarrier barrier;
  barrier.init(1);
  const int2 first{};
  Stopwatch stopwatch;
#pragma unroll 8
  for (int turn = 0; turn < kTurns; ++turn) {
    barrier.arrive_expecting(tiles.bytes());
    const int x = turn % kStages * tiles.columns;
    const uint32_t to = in_shared(aligned_shared());
    PTX(LOAD " [%0], [%1, {%2, %3}], [%4];", IN(OPERANDS));
    barrier.wait(turn % 2);
  }
}

Tiles tiles_of(int row_bytes, int most_rows = 256) {
  static char* data = zeroed<char>(size_t{kSpan} * kMaxSms);
  decltype(&cuTensorMapEncodeTiled) encode = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled",
                                         reinterpret_cast<void**>(&encode), 12000, 0));
  Tiles tiles{{}, row_bytes / 2, std::min(kTile / row_bytes, most_rows)};
  const cuuint64_t sizes[] = {1024, kSpan / 2048 * kMaxSms}, pitch = 2048;
  const cuuint32_t box[] = {tiles.columns + 0U, tiles.rows + 0U}, steps[] = {1, 1};
  const auto swizzle = row_bytes == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
                       : row_bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                                         : CU_TENSOR_MAP_SWIZZLE_NONE;
  check(static_cast<cudaError_t>(encode(&tiles.map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, data, sizes,
                                        &pitch, box, steps, {}, swizzle, {}, {})));
  return tiles;
}

constexpr char kPerTile[] = "cycles a tile on one SM";

template <bool kMulticast = false>
void load_rate(const std::string& name, int row_bytes, int blocks, int sharing, int cluster = 1) {
  figure("tma.load." + name, kPerTile, [&] {
    const Tiles tiles = tiles_of(row_bytes);
    check(
        cudaFuncSetAttribute(loads<kMulticast>, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    // So much shared memory keeps a second block away.
    return cycles([&] {
             check(
                 launch_clusters(loads<kMulticast>, blocks, cluster, 1, 8 * kTile, tiles, sharing));
           }) /
           kTurns;
  });
}

void measure_all() {
  const int all = sm_count() / 4 * 4;
  for (const int row : {128, 64, 32}) load_rate("rows_of_" + std::to_string(row) + "B", row, 1, 1);
  load_rate("two_sms", 128, 2, 1, 2);
  load_rate("one_group", 128, 16, 1, 16);
  load_rate("one_group.shared_by_2", 128, 16, 2, 16);
  load_rate("one_group.shared_by_16", 128, 16, 16, 16);
  load_rate("all_sms", 128, all, 1);
  load_rate("all_sms.rows_of_64B", 64, all, 1);
  load_rate("all_sms.shared_by_2", 128, all, 2);
  load_rate("all_sms.shared_by_pairs", 128, all, 2, 2);
  load_rate("all_sms.shared_by_12", 128, all, 12);
  load_rate("96_sms", 128, 96, 1, 4);
  load_rate("96_sms.shared_by_4", 128, 96, 4, 4);
  load_rate("all_sms.shared_by_all", 128, all, all);
  load_rate<true>("multicast.two_sms", 128, 2, 2, 2);
  load_rate<true>("multicast.all_sms_by_2", 128, all, 2, 2);
  load_rate<true>("multicast.96_sms_by_4", 128, 96, 4, 4);
  const Tiles tiles = tiles_of(128);
  for (const int rows : {8, 128}) {
    const std::string name = "latency_of_" + std::to_string(rows) + "_rows";
    const Tiles few = tiles_of(128, rows);
    figure("tma.load." + name, "cycles a tile",
           [&] { return cycles([&] { one_at_a_time<<<1, 1, kTile>>>(few); }) / kTurns; });
    figure("tma.store." + name, "cycles a tile",
           [&] { return cycles([&] { stores<<<1, 1, kTile>>>(few, true); }) / kTurns; });
  }
  for (const int blocks : {1, all}) {
    figure(blocks == 1 ? "tma.store.one_sm" : "tma.store.all_sms", kPerTile,
           [&] { return cycles([&] { stores<<<blocks, 1, kTile>>>(tiles, false); }) / kTurns; });
  }
}
