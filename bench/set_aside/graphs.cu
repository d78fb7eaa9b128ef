// A graph with uneven degrees: pulling ranks, pushing labels, and counting common neighbours.
#define WORKLOAD_NAME "graphs"
#include "../varied/elementwise.h"

BOTH float pull_ranks_at(int i, const int* starts, const int* targets, const float* ranks) {
  float sum = 0;
  for (int edge = starts[i]; edge < starts[i + 1]; ++edge) sum += ranks[targets[edge]];
  return 0.15f + 0.85f * sum;
}
ELEMENTWISE(pull_ranks)

BOTH int common_neighbours_at(int i, const int* starts, const int* targets) {
  const int other = targets[starts[i]];
  int count = 0;
  for (int a = starts[i], b = starts[other]; a < starts[i + 1] && b < starts[other + 1];) {
    const int gap = targets[a] - targets[b];
    count += gap == 0, a += gap <= 0, b += gap >= 0;
  }
  return count;
}
ELEMENTWISE(common_neighbours)

extern "C" __global__ void push_labels(const int* starts, const int* targets, int* labels) {
  const int i = thread_index();
  for (int edge = starts[i]; edge < starts[i + 1]; ++edge) atomicMax(&labels[targets[edge]], i);
}

int main() {
  constexpr int kNodes = 1 << 17;
  Rng rng(11);
  std::vector<int> first{0}, edges, largest(kNodes);
  for (int i = 0; i < kNodes; ++i) {
    for (int degree = 1 + 64 / (1 + rng.below(32)); degree != 0; --degree) {
      edges.push_back(rng.below(1 + rng.below(kNodes)));
      largest[edges.back()] = i;
    }
    std::sort(edges.begin() + first.back(), edges.end());
    first.push_back(edges.size());
  }
  const Mirrored starts(first), targets(edges);
  Checker check;
  RUN(check, pull_ranks, kNodes, 256, 1e-4, starts, targets, Mirrored(rng.reals(kNodes, 0, 1)));
  RUN(check, common_neighbours, kNodes, 128, 0, starts, targets);
  DeviceBuffer<int> labels(kNodes);
  push_labels<<<kNodes / 256, 256>>>(starts.device.ptr, targets.device.ptr, labels.ptr);
  finish_kernels();
  const auto pushed = labels.download();
  for (int i = 0; i < kNodes; ++i) check.equal(i, pushed[i], largest[i]);
  return check.report();
}
