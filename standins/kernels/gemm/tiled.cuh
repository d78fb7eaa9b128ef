// A product by tiles, for any GPU and operand. A block takes one tile, and keeps several steps of k
// on their way to shared memory while its warps multiply. In a small tile, slices of the warps
// share out each step.
//
// Types: A, B. Constants: kRows, kColumns and kDepth of a step; kRowWarps, kColumnWarps, kSlices,
// kStages; for each operand whether it is k-major and conjugated, and how many elements are copied
// at once; kSpace, the axes of the image if A is patches; and those of the epilogue.
#include "gemm/operand_tile.cuh"
#ifdef MMA_TYPES
#include "gemm/warp_mma.cuh"
#else
#include "gemm/warp_fma.cuh"
#endif

using TileA = OperandTile<A, kRows, kAIsKMajor, kACopied>;
using TileB = OperandTile<B, kColumns, kBIsKMajor, kBCopied>;

struct Stage {
  TileA a;
  TileB b;
};

template <int kAxes>
auto operand_a(const GemmArguments& args, int batch) {
  if constexpr (kAxes == 0) {
    return PlainOperand<A, kAIsKMajor>(args, args.a, batch);
  } else {
    return PatchOperand<A, kAxes>(args, args.a, batch);
  }
}

KERNEL(GemmArguments args) {
  using Product = WarpProduct<kRows / kRowWarps, kColumns / kColumnWarps>;
  const Piece piece(args, blockIdx.x);
  const int first_row = piece.row_tile * kRows;
  const int first_column = piece.column_tile * kColumns;
  const u32 warp = threadIdx.x / 32;
  const int warp_row = warp % kRowWarps * (kRows / kRowWarps);
  const int warp_column = warp / kRowWarps % kColumnWarps * (kColumns / kColumnWarps);
  const int slice = kSlices == 1 ? 0 : warp / (kRowWarps * kColumnWarps);
  wait_for_earlier_kernels();

  const auto a = operand_a<kSpace>(args, piece.batch);
  const PlainOperand<B, kBIsKMajor> b(args, args.b, piece.batch);
  Stage* const stages = reinterpret_cast<Stage*>(shared_memory);
  Product product;
  // Steps past the end copy zeros. That leaves the loop without a branch, so the compiler can put
  // the copies' arithmetic between the products.
  const int depth = min(args.depth, (piece.first_step + piece.steps) * kDepth);
  const auto fill = [&](Stage& stage, int step, auto meanwhile) {
    const int k = (piece.first_step + step) * kDepth;
    TileA::InFlight held_a;
    TileB::InFlight held_b;
    stage.a.start(a, first_row, args.rows, k, depth, held_a);
    stage.b.start(b, first_column, args.columns, k, depth, held_b);
    commit_copies();
    meanwhile();
    stage.a.finish(held_a);
    stage.b.finish(held_b);
  };
#pragma unroll 1
  for (int step = 0; step < kStages - 1; ++step) fill(stages[step], step, [] {});

  int filling = kStages - 1;
  int full = 0;
  const auto multiply = [&](int from, int to) {
#pragma unroll
    for (int k = from; k < to; k += Product::kStep)
      product.add(stages[full].a, stages[full].b, warp_row, warp_column,
                  slice * (kDepth / kSlices) + k);
  };
  // With time to spare, the copies start after the first products.
  constexpr int kEarly = kStages > 2 ? Product::kStep : 0;
#pragma unroll 1
  for (int step = 0; step < piece.steps; ++step) {
    wait_for_copies<kStages - 2>();
    __syncthreads();
    multiply(0, kEarly);
    fill(stages[filling], step + kStages - 1, [&] { multiply(kEarly, kDepth / kSlices); });
    filling = full;
    full = full + 1 == kStages ? 0 : full + 1;
  }
  wait_for_copies<0>();
  let_next_kernel_start();

  auto* const sums = reinterpret_cast<SumTile<kRows, kColumns>*>(shared_memory);
  __syncthreads();
  product.put(sums[slice], warp_row, warp_column);
  __syncthreads();
  sums->write<kThreads, kSlices>(Epilogue(args, piece.output), first_row, first_column,
                                 threadIdx.x);
}
