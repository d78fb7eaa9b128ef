// Lloyd's algorithm on integer points. The atomics' contention changes as the clusters settle.
#define WORKLOAD_NAME "k_means"
#include "iterative.h"

constexpr int kPoints = 1 << 15, kAxes = 4, kClusters = 24;

__global__ void assign(const int* points, const int* centres, int* sums) {
  const int i = thread_index();
  int best = 0, least = INT32_MAX;
  for (int cluster = 0; cluster < kClusters; ++cluster) {
    int distance = 0;
    for (int axis = 0; axis < kAxes; ++axis) {
      const int step = points[axis * kPoints + i] - centres[cluster * kAxes + axis];
      distance += step * step;
    }
    if (distance < least) least = distance, best = cluster;
  }
  for (int axis = 0; axis <= kAxes; ++axis)
    atomicAdd(&sums[best * (kAxes + 1) + axis], axis < kAxes ? points[axis * kPoints + i] : 1);
}

__global__ void move_centres(const int* sums, int* centres) {
  const int* own = &sums[threadIdx.x / kAxes * (kAxes + 1)];
  if (own[kAxes] != 0) centres[threadIdx.x] = own[threadIdx.x % kAxes] / own[kAxes];
}

int main() {
  Rng rng(1);
  DeviceBuffer<int> points(rng.integers(kPoints * kAxes, 4000));
  DeviceBuffer<int> centres(rng.integers(kClusters * kAxes, 1000)), sums(kClusters * (kAxes + 1));
  for (int step = 0; step < 150; ++step) {
    CUDA_CHECK(cudaMemsetAsync(sums.ptr, 0, sums.bytes()));
    assign<<<kPoints / kThreads, kThreads>>>(points.ptr, centres.ptr, sums.ptr);
    move_centres<<<1, kClusters * kAxes>>>(sums.ptr, centres.ptr);
  }
  return print_digest(centres);
}
