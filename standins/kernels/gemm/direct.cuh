// A convolution whose groups are too narrow for tiles. A thread takes one output of kGroups
// neighbouring groups, so that a warp reads along the image's channels.
//
// Types and constants are those of tiled.cuh.
#include "gemm/epilogue.cuh"
#include "gemm/operands.cuh"

KERNEL(GemmArguments args) {
  int index = blockIdx.x * kThreads + threadIdx.x;
  wait_for_earlier_kernels();
  if (index >= args.pieces) return;
  const int first_group = divide(index, args.threads_per_pixel) * kGroups;
  const int column = u32(index) % args.columns;
  const int row = u32(index) / args.columns % args.rows;
  const int split = u32(index) / args.columns / args.rows;
  const PatchOperand<A, kSpace> image(args, args.a, first_group);
  const B* b = matrix_of<B>(args.b, first_group) + column * args.b.row_stride;

  Sum sums[kGroups] = {};
  const int first = split * args.steps_per_split * kDepth;
  const int end = min(first + args.steps_per_split * kDepth, args.depth);
#pragma unroll 3
  for (int k = first; k < end; ++k) {
    bool exists = true;
    const A* from =
        image.at(image.outer(kAIsKMajor ? row : k), image.inner(kAIsKMajor ? k : row), exists);
    Vector<A, kGroups> a{};
    if (exists) a = load<kGroups>(from);
#pragma unroll
    for (int i = 0; i < kGroups; ++i)
      sums[i] +=
          convert<Sum>(a[i]) * convert<Sum>(b[i * args.b.batch_stride + k * args.b.column_stride]);
  }
#pragma unroll
  for (int i = 0; i < kGroups; ++i)
    Epilogue(args, (first_group + i) * args.splits + split).write(row, column, {sums[i]});
}
