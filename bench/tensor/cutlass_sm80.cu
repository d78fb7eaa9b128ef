// CUTLASS's products and convolutions for Ampere: `cp.async`, `ldmatrix` and `mma`.
#define WORKLOAD_NAME "cutlass_sm80"
#include <cutlass/conv/kernel/default_conv2d_fprop.h>
#include <cutlass/gemm/device/gemm.h>
// This one needs the kernel's header before it.
#include <cutlass/conv/device/implicit_gemm_convolution.h>

#include "convolution.h"
#include "cutlass_launch.h"
#include "product.h"

using cutlass::half_t;
using cutlass::arch::OpClassTensorOp;
using cutlass::arch::Sm80;
using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;
using cutlass::layout::TensorNHWC;

using Swizzle = cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>;
template <class T>
using Epilogue = cutlass::epilogue::thread::LinearCombination<T, 16 / sizeof(T), float, float>;

template <class T, class Block, class Warp, int kStages>
Case gemm(Shape shape) {
  using Gemm =
      cutlass::gemm::device::Gemm<T, RowMajor, T, ColumnMajor, T, RowMajor, float, OpClassTensorOp,
                                  Sm80, Block, Warp, GemmShape<16, 8, 32 / sizeof(T)>, Epilogue<T>,
                                  Swizzle, kStages>;
  return [=](Checker& check) {
    const Product<T> p(shape);
    launch<Gemm>({{p.m, p.n, p.k},
                  {p.a.device.ptr, p.k},
                  {p.b.device.ptr, p.k},
                  {p.c.ptr, p.n},
                  {p.c.ptr, p.n},
                  {1, 0}});
    p.check(check);
  };
}

constexpr auto square = gemm<half_t, GemmShape<128, 128, 32>, GemmShape<64, 64, 32>, 4>;
constexpr auto wide = gemm<half_t, GemmShape<128, 256, 64>, GemmShape<64, 64, 64>, 3>;
constexpr auto tf32 = gemm<float, GemmShape<128, 64, 16>, GemmShape<64, 32, 16>, 4>;

Case convolution(Layer layer) {
  using Kernel = cutlass::conv::kernel::DefaultConv2dFprop<
      half_t, TensorNHWC, half_t, TensorNHWC, half_t, TensorNHWC, float, OpClassTensorOp, Sm80,
      GemmShape<128, 64, 64>, GemmShape<64, 32, 64>, GemmShape<16, 8, 16>, Epilogue<half_t>,
      Swizzle, 3, cutlass::arch::OpMultiplyAdd>::Kernel;
  return [=](Checker& check) {
    const Convolution c(layer);
    const cutlass::Tensor4DCoord x(c.images, c.size, c.size, c.inputs),
        w(c.outputs, c.taps, c.taps, c.inputs), y(c.images, c.out_size, c.out_size, c.outputs);
    const auto view = [](const Mirrored<half>& array, cutlass::Tensor4DCoord extent) {
      return cutlass::TensorRef(reinterpret_cast<half_t*>(array.device.ptr),
                                TensorNHWC::packed(extent));
    };
    const cutlass::conv::Conv2dProblemSize problem(
        x, w, {c.padding, c.padding, c.padding, c.padding}, {c.stride, c.stride}, {1, 1}, y);
    launch<cutlass::conv::device::ImplicitGemmConvolution<Kernel>>(
        {problem, view(c.x, x), view(c.w, w), view(c.y, y), view(c.y, y), {1, 0}});
    c.check_forward(check);
  };
}

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {
                       square({2048, 2048, 1024}),
                       square({256, 256, 128}),
                       square({1536, 1280, 768}),
                       wide({2048, 2048, 1024}),
                       wide({512, 3072, 768}),
                       wide({4096, 1024, 512}),
                       tf32({1024, 1024, 512}),
                       convolution({8, 28, 128, 128, 3}),
                       tf32({2048, 768, 384}),
                       convolution({8, 56, 64, 256, 1}),
                       convolution({16, 14, 256, 256, 3}),
                       convolution({8, 56, 64, 64, 3}),
                   });
}
