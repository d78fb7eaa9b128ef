// Thrust's sort, scan and reduction, and CUB's collectives of a warp and a block.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "../support.h"

constexpr int kCount = 40000;
constexpr int kThreads = 128;
constexpr int kEach = 4;

void show(const char* name, const thrust::device_vector<unsigned>& values) {
  std::vector<unsigned> copy(values.size());
  CHECK(cudaMemcpy(copy.data(), values.data().get(), 4 * copy.size(), cudaMemcpyDeviceToHost));
  show_digest(name, copy.data(), copy.size());
}

__global__ void collectives(unsigned* data) {
  using Load = cub::BlockLoad<unsigned, kThreads, kEach, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<unsigned, kThreads, kEach>;
  using Scan = cub::BlockScan<unsigned, kThreads>;
  using Reduce = cub::WarpReduce<float>;
  __shared__ Load::TempStorage load;
  __shared__ Sort::TempStorage sort;
  __shared__ Scan::TempStorage scan;
  __shared__ Reduce::TempStorage reduce[kThreads / 32];
  unsigned* tile = data + blockIdx.x * kThreads * kEach;
  unsigned items[kEach];
  Load(load).Load(tile, items);
  Sort(sort).SortDescending(items);
  Scan(scan).ExclusiveSum(items, items);
  const float sum = Reduce(reduce[threadIdx.x / 32]).Sum(float(items[0]));
  if (threadIdx.x % 32 == 0) items[1] = __float_as_uint(sum);
  for (int i = 0; i < kEach; ++i) tile[threadIdx.x * kEach + i] = items[i];
}

int main() {
  std::vector<unsigned> input(kCount);
  Random random;
  for (unsigned& value : input) value = random.next();
  thrust::device_vector<unsigned> values(input.begin(), input.end());
  unsigned* data = values.data().get();

  std::printf("%u reduce\n", thrust::reduce(values.begin(), values.end()));
  thrust::inclusive_scan(values.begin(), values.end(), values.begin());
  show("inclusive_scan", values);
  thrust::sort(values.begin(), values.end());
  show("sort", values);

  collectives<<<8, kThreads>>>(data);
  finish();
  show("collectives", values);
}
