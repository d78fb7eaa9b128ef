// C = A B' as Hopper's libraries do it: one warpgroup fetches tiles by TMA, two multiply them with
// `wgmma`, mbarriers pace them, and the two blocks of a cluster share each tile of B.
#include <cuda_fp16.h>

#include "hopper.h"

constexpr int kTileM = 128, kTileN = 128, kTileK = 64, kStages = 4, kCluster = 2;
constexpr int kLeftBytes = kTileM * kTileK * 2, kRightBytes = kTileN * kTileK * 2;
constexpr int kStageBytes = kLeftBytes + kRightBytes;

__device__ uint64_t descriptor(uint32_t address) {
  return (address & 0x3FFFF) >> 4 | 1 << 16 | uint64_t{1024 >> 4} << 32 | uint64_t{1} << 62;
}

#define EIGHT(i)                                                                              \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), \
      "+f"(d[i + 6]), "+f"(d[i + 7])
#define TEN(tens)                                                                         \
  "%" #tens "0, %" #tens "1, %" #tens "2, %" #tens "3, %" #tens "4, %" #tens "5, %" #tens \
  "6, %" #tens "7, %" #tens "8, %" #tens "9, "

__device__ void multiply(float (&d)[64], uint32_t left, uint32_t right) {
  PTX("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" TEN() TEN(1) TEN(2) TEN(3) TEN(4)
          TEN(5) "%60, %61, %62, %63}, %64, %65, 1, 1, 1, 0, 0;",
      : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56)
      : "l"(descriptor(left)), "l"(descriptor(right)));
}

__global__ void __launch_bounds__(384, 1)
    gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
         const __grid_constant__ CUtensorMap c, int turns) {
  __shared__ Mbarrier full[kStages], empty[kStages];
  const uint32_t tiles = in_shared(aligned_shared());
  const int group = threadIdx.x / 128, t = threadIdx.x % 128;
  const int row = blockIdx.x * kTileM, column = blockIdx.y * kTileN;
  if (threadIdx.x < kStages) full[t].init(1), empty[t].init(2 * kCluster);
  sync_cluster();

  if (group == 0) {
    PTX("setmaxnreg.dec.sync.aligned.u32 40;", ALONE);
    const int part = cluster_rank() * kTileN / kCluster;
    for (int turn = 0; t == 0 && turn < turns; ++turn) {
      const int stage = turn % kStages;
      empty[stage].wait((turn / kStages + 1) % 2);
      full[stage].arrive_expecting(kStageBytes);
#define LOAD "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      PTX(LOAD " [%0], [%1, {%2, %3}], [%4];" LOAD
               ".multicast::cluster [%5], [%6, {%2, %7}], [%4], %8;",
          IN("r"(tiles + stage * kStageBytes), "l"(&a), "r"(turn * kTileK), "r"(row),
             "r"(full[stage].address()),
             "r"(tiles + stage * kStageBytes + kLeftBytes + part * kTileK * 2), "l"(&b),
             "r"(column + part), "h"(uint16_t{(1 << kCluster) - 1})));
    }
  } else {
    PTX("setmaxnreg.inc.sync.aligned.u32 168;", ALONE);
    float sums[64] = {};
    for (int turn = 0; turn < turns; ++turn) {
      const uint32_t tile = tiles + turn % kStages * kStageBytes;
      full[turn % kStages].wait(turn / kStages % 2);
      PTX("wgmma.fence.sync.aligned;", ALONE);
#pragma unroll
      for (int k = 0; k < kTileK * 2; k += 32)
        multiply(sums, tile + (group - 1) * kLeftBytes / 2 + k, tile + kLeftBytes + k);
      PTX("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;", ALONE);
      if (turn != 0 && t % 64 == 0) empty[(turn - 1) % kStages].arrive_in(t / 64);
    }
    PTX("wgmma.wait_group.sync.aligned 0;", ALONE);
    for (float& sum : sums) PTX("", : "+f"(sum) :);

    float* staged = reinterpret_cast<float*>(aligned_shared() + kStages * kStageBytes) +
                    (group - 1) * 64 * kTileN;
#pragma unroll
    for (int i = 0; i < 64; ++i)
      staged[(t / 32 * 16 + i / 2 % 2 * 8 + t % 32 / 4) * kTileN + i / 4 * 8 + t % 4 * 2 + i % 2] =
          sums[i];
    PTX("fence.proxy.async; bar.sync %0, 128;", IN("r"(group)));
    if (t == 0) {
      PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
          "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;",
          IN("l"(&c), "r"(column), "r"(row + (group - 1) * 64), "r"(in_shared(staged))));
    }
  }
  sync_cluster();
}

template <class T>
CUtensorMap map_of(T* matrix, cuuint64_t rows, cuuint64_t columns, cuuint32_t box_rows,
                   cuuint32_t box_columns) {
  const cuuint64_t sizes[] = {columns, rows}, stride = columns * sizeof(T);
  const cuuint32_t box[] = {box_columns, box_rows}, steps[] = {1, 1};
  const bool is_half = sizeof(T) == 2;
  CUtensorMap map;
  CHECK(static_cast<cudaError_t>(cuTensorMapEncodeTiled(
      &map, is_half ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, matrix,
      sizes, &stride, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      is_half ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
      CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)));
  return map;
}

// With an argument, it is the size of square matrices.
int main(int argc, char** argv) {
  const int size = argc > 1 ? std::atoi(argv[1]) : 0;
  const int m = size ? size : 500, n = size ? size : 200, k = size ? size : 712;
  Random random;
  const auto make = [&random](size_t count) {
    std::vector<__half> values(count);
    for (__half& value : values) value = static_cast<int>(random.next() % 9) - 4;
    __half* data = nullptr;
    CHECK(cudaMalloc(&data, count * sizeof *data));
    CHECK(cudaMemcpy(data, values.data(), count * sizeof *data, cudaMemcpyHostToDevice));
    return std::pair(values, data);
  };
  const auto [a, device_a] = make(m * k);
  const auto [b, device_b] = make(n * k);
  float* device_c = nullptr;
  CHECK(cudaMalloc(&device_c, m * n * sizeof(float)));
  const dim3 grid((m + kTileM * kCluster - 1) / (kTileM * kCluster) * kCluster,
                  (n + kTileN - 1) / kTileN);
  CHECK(launch_clusters(gemm, grid, kCluster, 384, kStages * kStageBytes + kTileM * kTileN * 4,
                        map_of(device_a, m, k, kTileM, kTileK),
                        map_of(device_b, n, k, kTileN / kCluster, kTileK),
                        map_of(device_c, m, n, 64, kTileN), (k + kTileK - 1) / kTileK));
  std::vector<float> c(m * n);
  CHECK(cudaMemcpy(c.data(), device_c, m * n * sizeof(float), cudaMemcpyDeviceToHost));

  int wrong = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const int i = random.next() % m, j = random.next() % n;
    float sum = 0;
    for (int l = 0; l < k; ++l)
      sum += static_cast<float>(a[i * k + l]) * static_cast<float>(b[j * k + l]);
    wrong += sum != c[i * n + j];
  }
  show_digest(std::to_string(wrong) + " of 2000 samples are wrong", c.data(), c.size());
}
