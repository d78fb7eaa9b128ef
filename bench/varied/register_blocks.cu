// Kernels that keep a block of results in registers.
#define WORKLOAD_NAME "register_blocks"
#include "elementwise.h"

// Each of 16 by 16 threads makes kEach by kEach results.
template <class T, int kEach>
__global__ void __launch_bounds__(256) blocked_gemm(const T* a, const T* b, T* c, int n) {
  constexpr int kTile = 16 * kEach, kDepth = 8;
  __shared__ T left[kDepth][kTile + 4], right[kDepth][kTile + 4];
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  T sums[kEach][kEach] = {};
  for (int start = 0; start < n; start += kDepth) {
    for (int i = threadIdx.x; i < kTile * kDepth; i += 256) {
      left[i % kDepth][i / kDepth] = a[(blockIdx.y * kTile + i / kDepth) * n + start + i % kDepth];
      right[i % kDepth][i / kDepth] = b[(blockIdx.x * kTile + i / kDepth) * n + start + i % kDepth];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
#pragma unroll
      for (int i = 0; i < kEach * kEach; ++i)
        sums[i / kEach][i % kEach] +=
            left[k][y * kEach + i / kEach] * right[k][x * kEach + i % kEach];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kEach * kEach; ++i) {
    c[(blockIdx.y * kTile + y * kEach + i / kEach) * n + blockIdx.x * kTile + x * kEach +
      i % kEach] = sums[i / kEach][i % kEach];
  }
}

template <class T, int kEach>
void multiply(Checker& check, int n) {
  Rng rng(6);
  const Mirrored a(rng.reals<T>(n * n, -1, 1)), b(rng.reals<T>(n * n, -1, 1));
  DeviceBuffer<T> c(n * n);
  blocked_gemm<T, kEach>
      <<<dim3(n / 16 / kEach, n / 16 / kEach), 256>>>(a.device.ptr, b.device.ptr, c.ptr, n);
  finish_kernels();
  check_product(check, a.host, b.host, c.download(), n, 1e-3);
}

constexpr int kSide = 1024, kTaps = 7, kRows = 4;
__constant__ float weights[kTaps * kTaps];

// Each thread makes four pixels of a column.
extern "C" __global__ void convolve(const float* in, float* out) {
  const int x = thread_index() % kSide, y = thread_index() / kSide * kRows;
  float sums[kRows] = {};
#pragma unroll
  for (int i = 0; i < kRows * kTaps * kTaps; ++i) {
    const int row = i % kRows, tap = i / kRows;
    sums[row] += weights[tap] * in[(y + row + tap / kTaps) * (kSide + kTaps) + x + tap % kTaps];
  }
  for (int row = 0; row < kRows; ++row) out[(y + row) * kSide + x] = sums[row];
}

int main() {
  Checker check;
  multiply<float, 8>(check, 640);
  multiply<double, 4>(check, 512);

  Rng rng(7);
  const auto filter = rng.reals(kTaps * kTaps, -1, 1);
  CUDA_CHECK(cudaMemcpyToSymbol(weights, filter.data(), sizeof weights));
  const Mirrored image(rng.reals((kSide + kTaps) * (kSide + kTaps), 0, 1));
  DeviceBuffer<float> out(kSide * kSide);
  convolve<<<kSide * kSide / kRows / 128, 128>>>(image.device.ptr, out.ptr);
  finish_kernels();
  const auto pixels = out.download();
  for (int i = 0; i < kSide * kSide; i += 4099) {
    double sum = 0;
    for (int tap = 0; tap < kTaps * kTaps; ++tap)
      sum += filter[tap] *
             image.host[(i / kSide + tap / kTaps) * (kSide + kTaps) + i % kSide + tap % kTaps];
    check.close(i, pixels[i], sum, 1e-4);
  }
  return check.report();
}
