// One pass over SIZE floats: by kernels, a copy, a fill, cuBLAS, cuRAND, cuFFT and cuDNN.
#define WORKLOAD_NAME "passes"
#include <cublas_v2.h>
#include <cudnn.h>
#include <cufft.h>
#include <curand.h>

#include <numeric>

#include "way.h"

constexpr int kRow = 256;

__global__ void twice(const float* in, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = 2 * in[i];
}

// The array is in local memory, since its index is not known before the run.
__global__ void through_stack(const float* in, float* out, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float values[16];
  for (int step = 0; step < steps; ++step) values[step % 16] = in[i] + step;
  out[i] = values[int(in[i])];
}

// The input is all 1, and the output's mean is known.
Way with_mean(double mean, const std::function<void(float* in, float* out, int n)>& pass) {
  return [=](int n) {
    const DeviceBuffer<float> in(std::vector<float>(n, 1)), out(n);
    pass(in.ptr, out.ptr, n);
    const std::vector<float> results = out.download();
    return std::abs(std::accumulate(results.begin(), results.end(), 0.0) / n - mean) < 0.01 * mean;
  };
}

void by_kernel(float* in, float* out, int n) { twice<<<n / kRow, kRow>>>(in, out); }
void by_stack(float* in, float* out, int n) { through_stack<<<n / kRow, kRow>>>(in, out, 8); }
void copy(float* in, float* out, int n) { cudaMemcpy(out, in, n * sizeof *in, cudaMemcpyDefault); }
void fill(float* /*in*/, float* out, int n) { cudaMemset(out, 0x3F, n * sizeof *out); }

void axpy(float* in, float* out, int n) {
  cublasHandle_t blas = nullptr;
  cublasCreate(&blas);
  const float factor = 2;
  cublasSaxpy(blas, n, &factor, in, 1, out, 1);
}

void draw(float* /*in*/, float* out, int n) {
  curandGenerator_t generator = nullptr;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  curandGenerateUniform(generator, out, n);
}

void transform(float* in, float* out, int n) {
  cufftHandle plan = 0;
  cufftPlan1d(&plan, kRow / 2, CUFFT_C2C, n / kRow);
  cufftExecC2C(plan, reinterpret_cast<cufftComplex*>(in), reinterpret_cast<cufftComplex*>(out),
               CUFFT_FORWARD);
}

// A filter of three taps along each row, with zeros beyond its ends.
void convolve(float* in, float* out, int n) {
  cudnnHandle_t dnn = nullptr;
  cudnnCreate(&dnn);
  cudnnTensorDescriptor_t image = nullptr;
  cudnnCreateTensorDescriptor(&image);
  cudnnSetTensor4dDescriptor(image, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, n / kRow, kRow);
  cudnnFilterDescriptor_t filter = nullptr;
  cudnnCreateFilterDescriptor(&filter);
  cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 1, 1, 1, 3);
  cudnnConvolutionDescriptor_t convolution = nullptr;
  cudnnCreateConvolutionDescriptor(&convolution);
  cudnnSetConvolution2dDescriptor(convolution, 0, 1, 1, 1, 1, 1, CUDNN_CONVOLUTION,
                                  CUDNN_DATA_FLOAT);
  const float one = 1, zero = 0;
  cudnnConvolutionForward(dnn, &one, image, in, filter, in, convolution,
                          CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, nullptr, 0, &zero, image, out);
}

int main(int argc, char** argv) {
  return run_way(argc, argv,
                 {{"kernel", with_mean(2, by_kernel)},
                  {"stack", with_mean(2, by_stack)},
                  {"copy", with_mean(1, copy)},
                  {"fill", with_mean(0.747, fill)},
                  {"cublas-axpy", with_mean(2, axpy)},
                  {"curand", with_mean(0.5, draw)},
                  {"cufft", with_mean(1, transform)},
                  {"cudnn", with_mean(3, convolve)}});
}
