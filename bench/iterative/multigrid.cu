// V-cycles for Poisson's equation, replayed as a graph: each kernel runs at five sizes.
#define WORKLOAD_NAME "multigrid"
#include <deque>

#include "iterative.h"

constexpr int kFinest = 512, kLevels = 5;

__device__ bool is_inside(int i, int n) { return i > n && i < n * (n - 1) && (i + 1) % n > 1; }
__device__ double neighbours(const double* u, int i, int n) {
  return u[i - 1] + u[i + 1] + u[i - n] + u[i + n];
}

__global__ void smooth(double* u, const double* f, int n, int colour) {
  const int i = thread_index();
  if (is_inside(i, n) && (i + i / n) % 2 == colour) u[i] = (f[i] + neighbours(u, i, n)) / 4;
}

__global__ void coarsen(const double* u, const double* f, double* coarse_u, double* coarse_f,
                        int n) {
  const int i = thread_index(), fine = i / n * 4 * n + i % n * 2;
  coarse_u[i] = 0;
  if (is_inside(i, n)) coarse_f[i] = f[fine] + neighbours(u, fine, 2 * n) - 4 * u[fine];
}

__global__ void refine(double* u, const double* coarse_u, int n) {
  const int i = thread_index();
  if (is_inside(i, n)) u[i] += coarse_u[i / n / 2 * (n / 2) + i % n / 2];
}

int main() {
  std::deque<DeviceBuffer<double>> u, f;
  for (int n = kFinest; n > kFinest >> kLevels; n /= 2) {
    u.emplace_back(n * n);
    f.emplace_back(Rng(4).reals<double>(n * n, -1, 1));
  }
  cudaStream_t stream;
  CUDA_CHECK(cudaStreamCreate(&stream));
  CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int turn = 0; turn < 2 * kLevels - 1; ++turn) {
    const int level = std::min(turn, 2 * kLevels - 2 - turn), n = kFinest >> level,
              blocks = n * n / kThreads;
    if (turn >= kLevels) refine<<<blocks, kThreads, 0, stream>>>(u[level].ptr, u[level + 1].ptr, n);
    for (int colour = 0; colour < 2; ++colour)
      smooth<<<blocks, kThreads, 0, stream>>>(u[level].ptr, f[level].ptr, n, colour);
    if (turn < kLevels - 1)
      coarsen<<<blocks / 4, kThreads, 0, stream>>>(u[level].ptr, f[level].ptr, u[level + 1].ptr,
                                                   f[level + 1].ptr, n / 2);
  }
  cudaGraph_t graph;
  cudaGraphExec_t cycle;
  CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
  CUDA_CHECK(cudaGraphInstantiate(&cycle, graph));
  for (int step = 0; step < 60; ++step) CUDA_CHECK(cudaGraphLaunch(cycle, stream));
  return print_digest(u[0]);
}
