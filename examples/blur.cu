// A blur of ones should be all ones. docs/debugger.md finds out why this one is not.
#include <cstdio>

constexpr int kRadius = 2;

__global__ void blur(float* out, const float* in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kRadius || i >= n - kRadius) return;
  float sum = 0;
  for (int k = -kRadius; k <= kRadius + 1; ++k) {
    sum += in[i + k];
  }
  out[i] = sum / (2 * kRadius + 1);
}

int main() {
  constexpr int n = 256;
  float ones[n];
  for (float& one : ones) one = 1;
  float* in = nullptr;
  float* out = nullptr;
  cudaMalloc(&in, sizeof ones);
  cudaMalloc(&out, sizeof ones);
  cudaMemcpy(in, ones, sizeof ones, cudaMemcpyHostToDevice);
  blur<<<n / 64, 64>>>(out, in, n);
  float result[n];
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  std::printf("out[100] = %g\n", result[100]);
}
