// Sines, exponentials and hyperbolic tangents.
#define WORKLOAD_NAME "transcendentals"
#include "elementwise.h"

BOTH float sum_waves_at(int i, const float* waves, int count) {
  float real = 0, imaginary = 0;
  for (int k = 0; k < count; ++k) {
    const float phase = waves[2 * k] * (i % 256) + waves[2 * k + 1] * (i / 256);
    real += cosf(phase), imaginary += sinf(phase);
  }
  return real * real + imaginary * imaginary;
}
ELEMENTWISE(sum_waves)

BOTH float gelu_at(int i, const float* in) {
  const float x = in[i];
  return 0.5f * x * (1 + tanhf(0.79788456f * (x + 0.044715f * x * x * x)));
}
ELEMENTWISE(gelu)

constexpr int kWidth = 1024;

// A warp for each row.
extern "C" __global__ void softmax_rows(const float* in, float* out) {
  const int first = thread_index() / 32 * kWidth + threadIdx.x % 32;
  float top = -1e30f, sum = 0;
  for (int i = 0; i < kWidth; i += 32) top = fmaxf(top, in[first + i]);
  for (int step = 16; step != 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0U, top, step));
  for (int i = 0; i < kWidth; i += 32) sum += expf(in[first + i] - top);
  for (int step = 16; step != 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  for (int i = 0; i < kWidth; i += 32) out[first + i] = expf(in[first + i] - top) / sum;
}

int main() {
  constexpr int kRows = 2048;
  Rng rng(5);
  Checker check;
  RUN(check, sum_waves, 1 << 16, 256, 1e-3, Mirrored(rng.reals(96, -0.1f, 0.1f)), 48);
  const Mirrored in(rng.reals(kRows * kWidth, -4, 4));
  RUN(check, gelu, kRows * kWidth, 256, 1e-5, in);
  DeviceBuffer<float> out(kRows * kWidth);
  softmax_rows<<<kRows / 4, 128>>>(in.device.ptr, out.ptr);
  finish_kernels();
  const auto shares = out.download();
  for (int first = 0; first < kRows * kWidth; first += 31 * kWidth) {
    double sum = 0;
    for (int i = 0; i < kWidth; ++i) sum += std::exp(in.host[first + i]);
    check.close(first, shares[first + 5] * sum, std::exp(in.host[first + 5]), 1e-4);
  }
  return check.report();
}
