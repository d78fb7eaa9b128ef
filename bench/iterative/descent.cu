// Logistic regression by minibatches, over more data than L2 holds.
#define WORKLOAD_NAME "descent"
#include "iterative.h"

constexpr int kFeatures = 1024, kBatch = 256, kBatches = 64;

__global__ void find_errors(const float* batch, const float* weights, float* errors) {
  const int row = thread_index() / 32;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < kFeatures; i += 32)
    sum += batch[row * kFeatures + i] * weights[i];
  for (int bit = 16; bit != 0; bit /= 2) sum += __shfl_xor_sync(~0U, sum, bit);
  if (threadIdx.x % 32 == 0)
    errors[row] = 1 / (1 + expf(-sum)) - (batch[row * kFeatures] > 0 ? 1 : 0);
}

__global__ void descend(const float* batch, const float* errors, float* weights) {
  float slope = 0;
  for (int row = 0; row < kBatch; ++row)
    slope += errors[row] * batch[row * kFeatures + thread_index()];
  weights[thread_index()] -= slope / kBatch;
}

int main() {
  DeviceBuffer<float> data(Rng(6).reals(kBatches * kBatch * kFeatures, -1, 1)), weights(kFeatures),
      errors(kBatch);
  for (int step = 0; step < 10 * kBatches; ++step) {
    const float* batch = data.ptr + step % kBatches * kBatch * kFeatures;
    find_errors<<<kBatch * 32 / kThreads, kThreads>>>(batch, weights.ptr, errors.ptr);
    descend<<<kFeatures / 32, 32>>>(batch, errors.ptr, weights.ptr);
  }
  return print_digest(weights);
}
