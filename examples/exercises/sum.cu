// Adds up a vector. It has a race, which docs/exercises.md asks you to find.
#include <cstdio>
#include <vector>

constexpr int kThreads = 256;

__global__ void sum(const int* values, int* total) {
  __shared__ int partial[kThreads];
  partial[threadIdx.x] = values[blockIdx.x * kThreads + threadIdx.x];
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) *total += partial[0];
}

int main() {
  constexpr int kCount = 64 * kThreads;
  const std::vector<int> ones(kCount, 1);
  int *values, *total;
  cudaMalloc(&values, kCount * sizeof(int));
  cudaMalloc(&total, sizeof(int));
  cudaMemcpy(values, ones.data(), kCount * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(total, 0, sizeof(int));
  sum<<<kCount / kThreads, kThreads>>>(values, total);
  int result = 0;
  cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("The sum is %d, and should be %d.\n", result, kCount);
}
