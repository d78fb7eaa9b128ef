// Forward substitution in a small triangle, with a thread for each right-hand side.
//
// Types: X. Constants: kConjugates.
#include "blas/arguments.h"
#include "memory.cuh"

constexpr int kRows = SolveArguments::kMostRows;

KERNEL(SolveArguments args) {
  __shared__ X triangle[kRows][kRows];
  int batch = blockIdx.x;
  const int column = divide(batch, args.blocks_per_matrix) * kThreads + threadIdx.x;
  wait_for_earlier_kernels();
  const X alpha = value_of<X>(args.alpha);
  const X* given = matrix_of<X>(args.triangle, batch);
  for (int i = threadIdx.x; i < kRows * kRows; i += kThreads) {
    const int row = i % kRows;
    const int k = i / kRows;
    const bool is_read =
        row < args.rows && (k < row || (k == row && !args.has_unit_diagonal)) && !is_zero(alpha);
    triangle[k][row] =
        is_read ? conjugate<kConjugates>(
                      given[row * args.triangle.row_stride + k * args.triangle.column_stride])
                : convert<X>(k == row ? 1 : 0);
  }
  __syncthreads();
  if (column >= args.columns) return;

  X* const side = matrix_of<X>(args.sides, batch) + column * args.sides.column_stride;
  X values[kRows];
#pragma unroll
  for (int row = 0; row < kRows; ++row)
    values[row] =
        row < args.rows && !is_zero(alpha) ? alpha * side[row * args.sides.row_stride] : X{};
    // The values move up as they are solved, so that registers need no computed index.
#pragma unroll 1
  for (int k = 0; k < args.rows; ++k) {
    const X solved = values[0] / triangle[k][k];
    side[k * args.sides.row_stride] = solved;
#pragma unroll
    for (int i = 1; i < kRows; ++i)
      values[i - 1] = values[i] - solved * triangle[k][min(k + i, kRows - 1)];
  }
}
