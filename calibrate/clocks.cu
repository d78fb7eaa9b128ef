// What the tensor cores do to the SM clock. All products are of zeros, so power plays no part.
#include "measure.h"
#include "products.h"

__device__ uint64_t nanoseconds() {
  uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// One warp makes a few products every `period` cycles.
template <Product P>
__global__ void pulse(uint32_t* zeros, int period, float* megahertz) {
  constexpr int kCycles = 500000;
  Products<P> products(zeros);
  // The first products wait for their operands, which is not to be timed.
  products.multiply();
  if (products.finish() != 0) return;
  const uint64_t start = nanoseconds();
  const long long first = clock64();
  for (long long next = first + period; next < first + kCycles; next += period) {
    products.multiply();
    while (clock64() < next) {
    }
  }
  const uint32_t sum = products.finish();
  *megahertz = sum + 1000.0f * (clock64() - first) / (nanoseconds() - start);
}

template <Product P>
double mean_clock(int period) {
  static uint32_t* const zeros = zeroed<uint32_t>(2048);
  static float* const result = zeroed<float>(1);
  return median([&] {
    float megahertz = 0;
    pulse<P><<<1, 32>>>(zeros, period, result);
    check(cudaMemcpy(&megahertz, result, sizeof megahertz, cudaMemcpyDefault));
    return megahertz;
  });
}

void measure_all() {
  constexpr int kShortest = 400;
  const double steady = mean_clock<Product::kHalf>(kShortest);
  figure("clock.with_products", "MHz", [&] { return steady; });
  figure("clock.with_double_products", "MHz", [] { return mean_clock<Product::kDouble>(1000); });
  figure("clock.with_rare_products", "MHz", [] { return mean_clock<Product::kHalf>(20000); });
  // Each change of the clock stops it for a moment, so the mean falls once it starts to change.
  figure("clock.longest_steady_pause", "cycles", [&] {
    constexpr int kStep = 100;
    constexpr int kOfProducts = 100;
    int period = kShortest;
    while (period < 4000 &&
           std::abs(mean_clock<Product::kHalf>(period + kStep) / steady - 1) < 0.01)
      period += kStep;
    return period - kOfProducts;
  });
}
