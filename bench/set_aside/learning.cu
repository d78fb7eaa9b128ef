// Pieces of machine learning: nearest centres, embeddings, and a layer on tensor cores.
#define WORKLOAD_NAME "learning"
#include "../varied/elementwise.h"

#include <mma.h>

BOTH float nearest_centre_at(int i, const float* points, const float* centres, int count,
                             int features) {
  float best = 1e30f;
  for (int centre = 0; centre < 8; ++centre) {
    float square = 0;
    for (int k = 0; k < features; ++k) {
      const float gap = points[k * count + i] - centres[centre * features + k];
      square += gap * gap;
    }
    best = fminf(best, square);
  }
  return best;
}
ELEMENTWISE(nearest_centre)

BOTH float sum_embeddings_at(int i, const float* table, const int* words, int length) {
  float sum = 0;
  for (int k = 0; k < length; ++k) sum += table[words[i / 64 * length + k] * 64 + i % 64];
  return sum;
}
ELEMENTWISE(sum_embeddings)

// Each warp makes 16 by 64 results, straight from global memory.
extern "C" __global__ void dense_layer(const __nv_bfloat16* a, const __nv_bfloat16* b, float* c,
                                       int n) {
  using namespace nvcuda::wmma;
  const int warp = thread_index() / 32, row = warp % (n / 16) * 16, column = warp / (n / 16) * 64;
  fragment<accumulator, 16, 16, 16, float> sums[4];
  for (auto& sum : sums) fill_fragment(sum, 0);
  for (int k = 0; k < n; k += 16) {
    fragment<matrix_a, 16, 16, 16, __nv_bfloat16, row_major> left;
    load_matrix_sync(left, a + row * n + k, n);
    for (int i = 0; i < 4; ++i) {
      fragment<matrix_b, 16, 16, 16, __nv_bfloat16, col_major> right;
      load_matrix_sync(right, b + (column + 16 * i) * n + k, n);
      mma_sync(sums[i], left, right, sums[i]);
    }
  }
  for (int i = 0; i < 4; ++i)
    store_matrix_sync(c + row * n + column + 16 * i, sums[i], n, mem_row_major);
}

int main() {
  constexpr int kPoints = 1 << 17, kWords = 1 << 17, kSide = 768;
  Rng rng(13);
  Checker check;
  RUN(check, nearest_centre, kPoints, 256, 1e-4, Mirrored(rng.reals(kPoints * 20, 0, 1)),
      Mirrored(rng.reals(8 * 20, 0, 1)), kPoints, 20);
  RUN(check, sum_embeddings, 64 * 8192, 256, 1e-4, Mirrored(rng.reals(kWords * 64, -1, 1)),
      Mirrored(rng.integers(8192 * 24, kWords)), 24);
  const Mirrored a(rng.integers<__nv_bfloat16>(kSide * kSide, 8)),
      b(rng.integers<__nv_bfloat16>(kSide * kSide, 8));
  DeviceBuffer<float> c(kSide * kSide);
  dense_layer<<<kSide * kSide / 1024 / 4, 128>>>(a.device.ptr, b.device.ptr, c.ptr, kSide);
  finish_kernels();
  check_product(check, a.host, b.host, c.download(), kSide, 0);
  return check.report();
}
