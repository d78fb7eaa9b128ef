// Launches that are tiny, and launches that are long for their few threads.
#define WORKLOAD_NAME "extremes"
#include "elementwise.h"

BOTH float scale_at(int i, const float* in) { return 2 * in[i]; }
ELEMENTWISE(scale)

BOTH float small_product_at(int i, const float* in, int n) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += in[i / n * n + k] * in[k * n + i % n];
  return sum;
}
ELEMENTWISE(small_product)

BOTH uint32_t long_chain_at(int i, int steps) {
  uint32_t state = i;
  for (int step = 0; step < steps; ++step) state = scrambled(state + step);
  return state;
}
ELEMENTWISE(long_chain)

BOTH float long_stream_at(int i, const float* in, int threads, int count) {
  float sum = 0;
  for (int k = i; k < count; k += threads) sum += in[k];
  return sum;
}
ELEMENTWISE(long_stream)

int main() {
  constexpr int kCount = 1 << 24, kThreads = 132 * 128;
  const Mirrored in(Rng(9).reals(kCount, -1, 1));
  Checker check;
  RUN(check, scale, 200, 256, 0, in);
  RUN(check, small_product, 48 * 48, 128, 1e-4, in, 48);
  RUN(check, long_chain, 256, 256, 0, 30000);
  RUN(check, long_stream, kThreads, 128, 1e-3, in, kThreads, kCount);
  return check.report();
}
