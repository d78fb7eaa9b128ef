// Short steps between barriers: a sort in shared memory, and a shortest path by rows.
#define WORKLOAD_NAME "many_barriers"
#include "elementwise.h"

constexpr int kThreads = 256;

extern "C" __global__ void bitonic_sort(int* keys) {
  __shared__ int tile[2 * kThreads];
  int* own = keys + blockIdx.x * 2 * kThreads;
  const int t = threadIdx.x;
  tile[t] = own[t], tile[t + kThreads] = own[t + kThreads];
  for (int size = 2; size <= 2 * kThreads; size *= 2) {
    for (int gap = size / 2; gap != 0; gap /= 2) {
      __syncthreads();
      const int low = 2 * t - (t & (gap - 1));
      const int a = tile[low], b = tile[low + gap];
      if ((a > b) == ((low & size) == 0)) tile[low] = b, tile[low + gap] = a;
    }
  }
  __syncthreads();
  own[t] = tile[t], own[t + kThreads] = tile[t + kThreads];
}

extern "C" __global__ void cheapest_paths(const int* costs, int* totals, int rows) {
  __shared__ int above[kThreads];
  const int t = threadIdx.x;
  int total = 0;
  for (int row = 0; row < rows; ++row) {
    above[t] = total;
    __syncthreads();
    total = costs[(blockIdx.x * rows + row) * kThreads + t] +
            min(total, min(above[max(t - 1, 0)], above[min(t + 1, kThreads - 1)]));
    __syncthreads();
  }
  totals[thread_index()] = total;
}

int main() {
  constexpr int kCount = 1 << 18, kRows = 64, kGrids = 200;
  Rng rng(10);
  Mirrored keys(rng.integers(kCount, 1 << 30));
  const Mirrored costs(rng.integers(kGrids * kRows * kThreads, 10));
  DeviceBuffer<int> totals(kGrids * kThreads);
  bitonic_sort<<<kCount / 2 / kThreads, kThreads>>>(keys.device.ptr);
  cheapest_paths<<<kGrids, kThreads>>>(costs.device.ptr, totals.ptr, kRows);
  finish_kernels();

  Checker check;
  const auto sorted = keys.device.download(), found = totals.download();
  std::sort(keys.host.begin(), keys.host.begin() + 2 * kThreads);
  for (int i = 0; i < 2 * kThreads; ++i) check.equal(i, sorted[i], keys.host[i]);
  std::vector<int> row(kThreads);
  for (int r = 0; r < kRows; ++r) {
    const std::vector<int> above = row;
    for (int t = 0; t < kThreads; ++t)
      row[t] = costs.host[r * kThreads + t] + std::min({above[std::max(t - 1, 0)], above[t],
                                                        above[std::min(t + 1, kThreads - 1)]});
  }
  for (int t = 0; t < kThreads; ++t) check.equal(t, found[t], row[t]);
  return check.report();
}
