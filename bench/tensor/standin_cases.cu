// Products, convolutions and normalisations by the stand-ins for cuBLAS and cuDNN.
#define WORKLOAD_NAME "standin_cases"
#include <cublas_v2.h>
#include <cudnn.h>

#include "convolution.h"
#include "product.h"

#define LIBRARY_CHECK(call) CUDA_CHECK(cudaError_t(call))

const float kOne = 1, kZero = 0;

template <class T>
Case gemm(cudaDataType type, Shape shape) {
  return [=](Checker& check) {
    const Product<T> p(shape);
    cublasHandle_t blas;
    LIBRARY_CHECK(cublasCreate(&blas));
    // cuBLAS is column-major, so it gets the operands the other way round.
    LIBRARY_CHECK(cublasGemmStridedBatchedEx(
        blas, p.is_b_k_major ? CUBLAS_OP_T : CUBLAS_OP_N,
        p.is_a_k_major ? CUBLAS_OP_N : CUBLAS_OP_T, p.n, p.m, p.k, &kOne, p.b.device.ptr, type,
        p.is_b_k_major ? p.k : p.n, p.n * p.k, p.a.device.ptr, type, p.is_a_k_major ? p.k : p.m,
        p.m * p.k, &kZero, p.c.ptr, type, p.n, p.m * p.n, p.batches,
        type == CUDA_R_32F ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
        CUBLAS_GEMM_DEFAULT));
    p.check(check);
    cublasDestroy(blas);
  };
}

Case f16(Shape shape) { return gemm<half>(CUDA_R_16F, shape); }
Case bf16(Shape shape) { return gemm<nv_bfloat16>(CUDA_R_16BF, shape); }
Case tf32(Shape shape) { return gemm<float>(CUDA_R_32F, shape); }

cudnnHandle_t dnn() {
  static cudnnHandle_t handle;
  if (handle == nullptr) LIBRARY_CHECK(cudnnCreate(&handle));
  return handle;
}

cudnnTensorDescriptor_t images(int count, int size, int channels,
                               cudnnDataType_t type = CUDNN_DATA_HALF) {
  cudnnTensorDescriptor_t tensor;
  LIBRARY_CHECK(cudnnCreateTensorDescriptor(&tensor));
  LIBRARY_CHECK(
      cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NHWC, type, count, channels, size, size));
  return tensor;
}

struct DescribedConvolution : Convolution {
  explicit DescribedConvolution(Layer layer) : Convolution(layer) {
    LIBRARY_CHECK(cudnnCreateFilterDescriptor(&filter) || cudnnCreateConvolutionDescriptor(&how));
    LIBRARY_CHECK(cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_HALF, CUDNN_TENSOR_NHWC, outputs,
                                             inputs, taps, taps));
    LIBRARY_CHECK(cudnnSetConvolution2dDescriptor(how, padding, padding, stride, stride, 1, 1,
                                                  CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    LIBRARY_CHECK(cudnnSetConvolutionMathType(how, CUDNN_TENSOR_OP_MATH));
  }

  cudnnTensorDescriptor_t in = ::images(images, size, inputs),
                          out = ::images(images, out_size, outputs);
  cudnnFilterDescriptor_t filter;
  cudnnConvolutionDescriptor_t how;
  DeviceBuffer<char> workspace{32 << 20};
};

Case convolution(Layer layer) {
  return [=](Checker& check) {
    const DescribedConvolution c(layer);
    LIBRARY_CHECK(
        cudnnConvolutionForward(dnn(), &kOne, c.in, c.x.device.ptr, c.filter, c.w.device.ptr, c.how,
                                CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, c.workspace.ptr,
                                c.workspace.count, &kZero, c.out, c.y.device.ptr));
    c.check_forward(check);
  };
}

Case filter_gradient(Layer layer) {
  return [=](Checker& check) {
    const DescribedConvolution c(layer);
    LIBRARY_CHECK(
        cudnnConvolutionBackwardFilter(dnn(), &kOne, c.in, c.x.device.ptr, c.out, c.y.device.ptr,
                                       c.how, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, c.workspace.ptr,
                                       c.workspace.count, &kZero, c.filter, c.w.device.ptr));
    c.check_filter_gradient(check);
  };
}

// For inference.
Case batch_norm(int count, int size, int channels) {
  return [=](Checker& check) {
    constexpr double kEpsilon = 2;  // which makes every variance positive
    const auto x = random_array<half>(count * size * size * channels, 1);
    const auto scale = random_array<float>(channels, 2), bias = random_array<float>(channels, 3),
               mean = random_array<float>(channels, 4), variance = random_array<float>(channels, 5);
    const DeviceBuffer<half> y(x.host.size());
    const cudnnTensorDescriptor_t tensor = images(count, size, channels);
    LIBRARY_CHECK(cudnnBatchNormalizationForwardInference(
        dnn(), CUDNN_BATCHNORM_SPATIAL, &kOne, &kZero, tensor, x.device.ptr, tensor, y.ptr,
        images(1, 1, channels, CUDNN_DATA_FLOAT), scale.device.ptr, bias.device.ptr,
        mean.device.ptr, variance.device.ptr, kEpsilon));
    check_sample(check, y, [&](int index) {
      const int c = index % channels;
      return (float(x.host[index]) - mean.host[c]) / std::sqrt(variance.host[c] + kEpsilon) *
                 scale.host[c] +
             bias.host[c];
    });
  };
}

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {
                       f16({2048, 2048, 1024}),
                       bf16({128, 768, 768}),
                       bf16({1024, 2304, 768}),
                       f16({1, 4096, 4096}),
                       bf16({16, 4096, 4096}),
                       f16({4, 3072, 2048}),
                       tf32({1024, 1024, 1024, 1, true, false}),
                       f16({512, 512, 64, 48}),
                       bf16({3072, 768, 1024, 1, false, false}),
                       convolution({16, 28, 128, 128, 3}),
                       filter_gradient({8, 28, 128, 128, 3}),
                       convolution({16, 28, 256, 256, 3, 2}),
                       batch_norm(16, 28, 256),
                       convolution({8, 56, 256, 64, 1}),
                       batch_norm(8, 14, 1024),
                   });
}
