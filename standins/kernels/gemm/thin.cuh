// A product with few columns, such as a matrix times a vector. Reading A is all that takes time, so
// it goes straight to registers. A warp has 8 lanes along A's fastest axis and 4 along the other.
//
// Types and constants are those of tiled.cuh.
#include "gemm/epilogue.cuh"
#include "gemm/operands.cuh"

// What a lane takes at each step.
constexpr int kOwnRows = kAIsKMajor ? 4 : kACopied;
constexpr int kOwnDepth = kAIsKMajor ? kACopied : 4;
constexpr int kRowLanes = kAIsKMajor ? 4 : 8;
constexpr int kDepthLanes = 32 / kRowLanes;
static_assert(kRows == kRowWarps * kRowLanes * kOwnRows &&
              kDepth == kSlices * kDepthLanes * kOwnDepth);

// Lines past the end repeat the last, as their sums are not written.
template <class T, bool kIsKMajor, int kCopied, bool kConjugates, int kLines>
void read(const PlainOperand<T, kIsKMajor>& operand, int first_line, int lines, int first_k,
          int depth, Sum (&values)[kLines][kOwnDepth]) {
  constexpr int kAlongK = kIsKMajor ? kCopied : 1;
  constexpr int kAcross = kIsKMajor ? 1 : kCopied;
#pragma unroll
  for (int own = 0; own < kLines; own += kAcross) {
#pragma unroll
    for (int step = 0; step < kOwnDepth; step += kAlongK) {
      const int line = min(first_line + own, lines - kAcross);
      const int k = first_k + step;
      bool exists = k < depth;
      Vector<T, kCopied> vector{};
      if (exists)
        vector = load<kCopied>(
            operand.at(operand.outer(kIsKMajor ? line : k), kIsKMajor ? k : line, exists));
#pragma unroll
      for (int i = 0; i < kCopied; ++i)
        values[own + i / kAlongK][step + i % kAlongK] =
            conjugate<kConjugates>(convert<Sum>(vector[i]));
    }
  }
}

KERNEL(GemmArguments args) {
  const Piece piece(args, blockIdx.x);
  const u32 lane = threadIdx.x % 32;
  const u32 warp = threadIdx.x / 32;
  const int slice = warp / kRowWarps;
  const int depth_lane = kAIsKMajor ? lane % 8 : lane / 8;
  const int own_row =
      (warp % kRowWarps * kRowLanes + (kAIsKMajor ? lane / 8 : lane % 8)) * kOwnRows;
  const int first_row = piece.row_tile * kRows;
  wait_for_earlier_kernels();

  const PlainOperand<A, kAIsKMajor> operand_a(args, args.a, piece.batch);
  const PlainOperand<B, kBIsKMajor> operand_b(args, args.b, piece.batch);
  Sum sums[kOwnRows][kColumns] = {};
  int k = piece.first_step * kDepth + (slice * kDepthLanes + depth_lane) * kOwnDepth;
#pragma unroll(kColumns <= 2 ? 4 : 2)
  for (int step = 0; step < piece.steps; ++step, k += kDepth) {
    Sum a[kOwnRows][kOwnDepth];
    Sum b[kColumns][kOwnDepth];
    read<A, kAIsKMajor, kACopied, kConjugatesA>(operand_a, first_row + own_row, args.rows, k,
                                                args.depth, a);
    read<B, kBIsKMajor, kBCopied, kConjugatesB>(operand_b, 0, args.columns, k, args.depth, b);
#pragma unroll
    for (int i = 0; i < kOwnRows * kColumns * kOwnDepth; ++i) {
      Sum& sum = sums[i % kOwnRows][i / kOwnRows % kColumns];
      const int along = i / (kOwnRows * kColumns);
      sum = multiply_add(a[i % kOwnRows][along], b[i / kOwnRows % kColumns][along], sum);
    }
  }
  let_next_kernel_start();

  auto* const tiles = reinterpret_cast<SumTile<kRows, kColumns>*>(shared_memory);
#pragma unroll
  for (int i = 0; i < kOwnRows * kColumns; ++i) {
    const Sum total = sum_of_lanes < kAIsKMajor ? 1 : 8,
              kAIsKMajor ? 8 : 32 > (sums[i % kOwnRows][i / kOwnRows]);
    if (depth_lane == 0) tiles[slice].at(own_row + i % kOwnRows, i / kOwnRows) = total;
  }
  __syncthreads();
  tiles->write<kThreads, kSlices>(Epilogue(args, piece.output), first_row, 0, threadIdx.x);
}
