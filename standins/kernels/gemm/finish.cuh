// Adds up the partial sums of a product that was split along k, and applies the epilogue. They are
// `args.a`, dense and in the output's order. With no splits at all, the product is zero.
//
// Constants: kLanes, the threads that share a vector's splits; and those of the epilogue.
#include "gemm/epilogue.cuh"

KERNEL(GemmArguments args) {
  const u32 per_line = (kAlongRows ? args.rows : args.columns) / kVector;
  const Index elements = Index{args.rows} * args.columns;
  const int batch = blockIdx.x / args.pieces;
  const Index vector = Index{blockIdx.x % args.pieces} * (kThreads / kLanes) +
                       threadIdx.x / 32 * (32 / kLanes) + threadIdx.x % (32 / kLanes);
  const int lane = threadIdx.x % 32 / (32 / kLanes);
  const bool is_inside = vector * kVector < elements;
  const Sum* partial =
      static_cast<const Sum*>(args.a.data) + batch * args.splits * elements + vector * kVector;
  wait_for_earlier_kernels();
  let_next_kernel_start();

  Vector<Sum, kVector> total{};
#pragma unroll 8
  for (int split = lane; is_inside && split < args.splits; split += kLanes) {
    const auto more = load<kVector>(partial + split * elements);
#pragma unroll
    for (int i = 0; i < kVector; ++i) total[i] = total[i] + more[i];
  }
#pragma unroll
  for (int i = 0; i < kVector; ++i) total[i] = sum_of_lanes<32 / kLanes>(total[i]);
  if (!is_inside || lane != 0) return;
  const int outer = vector / per_line;
  const int inner = (vector - Index{outer} * per_line) * kVector;
  Epilogue(args, batch).write(kAlongRows ? inner : outer, kAlongRows ? outer : inner, total);
}
