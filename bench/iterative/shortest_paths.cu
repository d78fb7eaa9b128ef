// Floyd and Warshall's algorithm. Fewer and fewer threads find a shorter path and store it.
#define WORKLOAD_NAME "shortest_paths"
#include "iterative.h"

constexpr int kNodes = 512;

__global__ void relax(int* lengths, int via) {
  const int from = thread_index() / kNodes, to = thread_index() % kNodes;
  const int length = lengths[from * kNodes + via] + lengths[via * kNodes + to];
  if (length < lengths[thread_index()]) lengths[thread_index()] = length;
}

int main() {
  DeviceBuffer<int> lengths(Rng(3).integers(kNodes * kNodes, 100000));
  for (int via = 0; via < kNodes; ++via)
    relax<<<kNodes * kNodes / kThreads, kThreads>>>(lengths.ptr, via);
  return print_digest(lengths);
}
