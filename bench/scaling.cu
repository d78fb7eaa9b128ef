// Work of any size on a fixed amount of memory: scaling LAUNCHES BLOCKS
#include <cstdio>
#include <cstdlib>

constexpr int kWords = 1 << 20;

__global__ void churn(const float* in, float* out) {
  const unsigned i = (blockIdx.x * blockDim.x + threadIdx.x) % kWords;
  float value = in[i];
  for (int k = 0; k < 16; ++k) value = value * 0.5F + 1;
  out[i] = value;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  float* data = nullptr;
  cudaMalloc(&data, 2 * kWords * sizeof *data);
  cudaMemset(data, 0, 2 * kWords * sizeof *data);
  for (int i = std::atoi(argv[1]); i > 0; --i)
    churn<<<std::atoi(argv[2]), 256>>>(data, data + kWords);
  float first = 0;
  cudaMemcpy(&first, data + kWords, sizeof first, cudaMemcpyDefault);
  std::printf("scaling: %s\n", first > 1.99F && first < 2 ? "PASS" : "FAIL");
}
