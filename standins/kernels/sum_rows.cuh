// Sums each of a block's kRows rows. Neighbouring lanes take neighbouring rows.
//
// Types: To, From, Sum. Constants: kRows.
#include "memory.cuh"

KERNEL(SumArguments args) {
  __shared__ Sum of_warps[kThreads / 32][kRows];
  int batch = blockIdx.x;
  const int own = threadIdx.x % kRows;
  const int row = divide(batch, args.blocks_per_matrix) * kRows + own;
  wait_for_earlier_kernels();
  const From* from = matrix_of<From>(args.from, batch) + row * args.from.row_stride;
  Sum sum{};
#pragma unroll 8
  for (int column = threadIdx.x / kRows; row < args.rows && column < args.columns;
       column += kThreads / kRows)
    sum = sum + convert<Sum>(from[column * args.from.column_stride]);
  sum = sum_of_lanes<kRows>(sum);
  if (threadIdx.x % 32 < kRows) of_warps[threadIdx.x / 32][own] = sum;
  __syncthreads();
  if (threadIdx.x >= kRows || row >= args.rows) return;
  for (int warp = 1; warp < kThreads / 32; ++warp) sum = sum + of_warps[warp][own];
  if (args.scale != nullptr) sum = convert<Sum>(*args.scale) * sum;
  matrix_of<To>(args.to, batch)[row * args.to.row_stride] = convert<To>(sum);
}
