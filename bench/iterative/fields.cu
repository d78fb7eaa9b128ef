// Maxwell's equations in two dimensions by finite differences: three kernels a step.
#define WORKLOAD_NAME "fields"
#include "iterative.h"

constexpr int kSide = 384;

__global__ void excite(float* electric, int step) {
  electric[kSide * (kSide / 2) + kSide / 4 + threadIdx.x] += sinf(0.1F * step);
}

__global__ void advance_magnetic(const float* electric, float* across, float* down) {
  const int i = thread_index();
  if (i + kSide >= kSide * kSide) return;
  across[i] -= 0.5F * (electric[i + kSide] - electric[i]);
  down[i] += 0.5F * (electric[i + 1] - electric[i]);
}

__global__ void advance_electric(float* electric, const float* across, const float* down) {
  const int i = thread_index();
  if (i >= kSide) electric[i] += 0.5F * (down[i] - down[i - 1] - across[i] + across[i - kSide]);
}

int main() {
  DeviceBuffer<float> electric(kSide * kSide), across(kSide * kSide), down(kSide * kSide);
  for (int step = 0; step < 400; ++step) {
    excite<<<1, 32>>>(electric.ptr, step);
    advance_magnetic<<<kSide * kSide / kThreads, kThreads>>>(electric.ptr, across.ptr, down.ptr);
    advance_electric<<<kSide * kSide / kThreads, kThreads>>>(electric.ptr, across.ptr, down.ptr);
  }
  return print_digest(electric);
}
