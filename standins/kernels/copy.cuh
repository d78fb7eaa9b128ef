// Copies, converts, transposes and adds tensors, a tile for each block.
//
// Types: To, From, Scale. Constants: kWidth and kHeight of a tile, kOuterAxes, kTransposes (`from`
// is fastest along y), kScales, kReadsOther, kConjugatesFrom, kConjugatesOther.
#include "memory.cuh"

constexpr int kEach = kWidth * kHeight / kThreads;

KERNEL(CopyArguments args) {
  using Tensor = CopyArguments::Tensor;
  int outer = blockIdx.x;
  const int first_x = divide(outer, args.x_tiles) * kWidth;
  const int first_y = divide(outer, args.y_tiles) * kHeight;
  const auto offset = [&](Tensor tensor, int x, int y) {
    return offset_of<kOuterAxes>(outer, args.outer, tensor) + first_x * args.x_strides[tensor] +
           first_y * args.y_strides[tensor] + x * args.x_strides[tensor] +
           y * args.y_strides[tensor];
  };
  wait_for_earlier_kernels();

  From values[kEach];
#pragma unroll
  for (int i = 0; i < kEach; ++i) {
    const u32 place = threadIdx.x + i * kThreads;
    const int x = kTransposes ? place / kHeight : place % kWidth;
    const int y = kTransposes ? place % kHeight : place / kWidth;
    values[i] = From{};
    if (first_x + x < args.filled_width && first_y + y < args.height)
      values[i] = static_cast<const From*>(args.data[Tensor::kFrom])[offset(Tensor::kFrom, x, y)];
  }
  let_next_kernel_start();

  if (kTransposes) {
    __shared__ From tile[kTransposes ? kWidth : 1][kHeight + most(1, 4 / sizeof(From))];
#pragma unroll
    for (u32 i = 0, place = threadIdx.x; i < kEach; ++i, place += kThreads)
      tile[place / kHeight][place % kHeight] = values[i];
    __syncthreads();
#pragma unroll
    for (u32 i = 0, place = threadIdx.x; i < kEach; ++i, place += kThreads)
      values[i] = tile[place % kWidth][place / kWidth];
  }

  const Scale alpha = value_of<Scale>(args.alpha);
  const Scale beta = value_of<Scale>(args.beta);
#pragma unroll
  for (int i = 0; i < kEach; ++i) {
    const u32 place = threadIdx.x + i * kThreads;
    const int x = place % kWidth;
    const int y = place / kWidth;
    if (first_x + x >= args.width || first_y + y >= args.height) continue;
    To result = convert<To>(values[i]);
    if (kScales) {
      Scale sum =
          is_zero(alpha) ? Scale{} : alpha * conjugate<kConjugatesFrom>(convert<Scale>(values[i]));
      if (kReadsOther && !is_zero(beta)) {
        const To other =
            static_cast<const To*>(args.data[Tensor::kOther])[offset(Tensor::kOther, x, y)];
        sum = multiply_add(beta, conjugate<kConjugatesOther>(convert<Scale>(other)), sum);
      }
      result = convert<To>(sum);
    }
    static_cast<To*>(args.data[Tensor::kTo])[offset(Tensor::kTo, x, y)] = result;
  }
}
