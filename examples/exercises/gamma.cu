// Brightens an image. It is slow for two reasons, which docs/exercises.md asks you to find.
#include <cmath>
#include <cstdio>
#include <vector>

constexpr int kSide = 1024;

__global__ void brighten(const float* in, float* out) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y;
  const float pixel = in[row * kSide + column];
  out[row * kSide + column] = pow(pixel, 0.45);
}

int main() {
  constexpr size_t kBytes = kSide * kSide * sizeof(float);
  std::vector<float> image(kSide * kSide), result(kSide * kSide);
  for (size_t i = 0; i < image.size(); ++i) image[i] = (i % 255 + 1) / 256.0f;
  float *in, *out;
  cudaMalloc(&in, kBytes);
  cudaMalloc(&out, kBytes);
  cudaMemcpy(in, image.data(), kBytes, cudaMemcpyHostToDevice);
  brighten<<<dim3(kSide / 256, kSide), 256>>>(in, out);
  cudaMemcpy(result.data(), out, kBytes, cudaMemcpyDeviceToHost);
  size_t wrong = 0;
  for (size_t i = 0; i < image.size(); ++i)
    wrong += !(std::abs(result[i] - std::pow(image[i], 0.45f)) < 1e-4f);
  std::printf("%zu pixels are wrong.\n", wrong);
  return wrong != 0;
}
