// A Fourier transform in shared memory, a long filter, and a median of nine pixels.
#define WORKLOAD_NAME "signals"
#include "../varied/elementwise.h"

constexpr int kPoints = 512;

// The results come in the order of their indices' reversed bits.
extern "C" __global__ void fourier(const float* in, float2* out) {
  __shared__ float2 values[kPoints];
  const int t = threadIdx.x, first = blockIdx.x * kPoints;
  for (int i = t; i < kPoints; i += kPoints / 2) values[i] = {in[first + i], 0};
  for (int gap = kPoints / 2; gap != 0; gap /= 2) {
    __syncthreads();
    const int turn = t & (gap - 1), low = 2 * t - turn;
    const float2 a = values[low], b = values[low + gap];
    float sine, cosine;
    __sincosf(-3.14159265f * turn / gap, &sine, &cosine);
    values[low] = {a.x + b.x, a.y + b.y};
    values[low + gap] = {(a.x - b.x) * cosine - (a.y - b.y) * sine,
                         (a.x - b.x) * sine + (a.y - b.y) * cosine};
  }
  __syncthreads();
  for (int i = t; i < kPoints; i += kPoints / 2) out[first + i] = values[i];
}

BOTH float filter_at(int i, const float* in, const float* taps, int count) {
  float sum = 0;
  for (int k = 0; k < count; ++k) sum += taps[k] * in[i + k];
  return sum;
}
ELEMENTWISE(filter)

BOTH int median_at(int i, const uint8_t* image, int width) {
  int window[9];
  for (int k = 0; k < 9; ++k) window[k] = image[i + k / 3 * width + k % 3];
  for (int a = 0; a < 5; ++a) {
    for (int b = a + 1; b < 9; ++b) {
      const int low = window[a] < window[b] ? window[a] : window[b];
      window[b] += window[a] - low, window[a] = low;
    }
  }
  return window[4];
}
ELEMENTWISE(median)

int main() {
  constexpr int kCount = 1 << 19;
  Rng rng(12);
  const Mirrored in(rng.reals(kCount + 100, -1, 1));
  DeviceBuffer<float2> spectra(kCount);
  fourier<<<kCount / kPoints, kPoints / 2>>>(in.device.ptr, spectra.ptr);
  finish_kernels();
  Checker check;
  const auto got = spectra.download();
  for (int first = 0; first < kCount; first += 37 * kPoints) {
    double real = 0;
    for (int i = 0; i < kPoints; ++i) real += in.host[first + i] * std::cos(2 * M_PI * i / kPoints);
    check.close(first, got[first + kPoints / 2].x, real, 1e-3);
  }
  RUN(check, filter, kCount, 256, 1e-4, in, Mirrored(rng.reals(63, -1, 1)), 63);
  RUN(check, median, 1 << 20, 256, 0, Mirrored(rng.integers<uint8_t>(1027 * 1024, 256)), 1024);
  return check.report();
}
