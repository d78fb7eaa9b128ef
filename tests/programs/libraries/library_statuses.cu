// The status of each library for calls that are wrong, or at the edge of what is allowed.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cudnn.h>
#include <cufft.h>
#include <curand.h>

#include <cstdio>

#define SHOW(...) printf("%d %s\n", int(__VA_ARGS__), #__VA_ARGS__)
// cuDNN's last three digits give a reason, which changes from release to release.
#define SHOW_KIND(...) printf("%d %s\n", CUDNN_STATUS_CATEGORY(int(__VA_ARGS__)), #__VA_ARGS__)

constexpr cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
const float one = 1, zero = 0;
float *a, *b, *c;

void blas_handle(cublasHandle_t h) {
  cublasPointerMode_t mode;
  float host[16] = {};
  SHOW(cublasDestroy(nullptr));
  SHOW(cublasSetStream(nullptr, nullptr));
  SHOW(cublasSetPointerMode(h, cublasPointerMode_t(2)));
  SHOW(cublasGetPointerMode(nullptr, &mode));
  SHOW(cublasSetAtomicsMode(h, cublasAtomicsMode_t(2)));
  SHOW(cublasSetMathMode(h, cublasMath_t(77)));
  SHOW(cublasSetMathMode(h, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  SHOW(cublasGetMathMode(h, nullptr));
  SHOW(cublasSetSmCountTarget(h, -1));
  SHOW(cublasSetWorkspace(h, a + 1, 1024));
  SHOW(cublasGetVersion(h, nullptr));

  SHOW(cublasSetVector(4, 4, host, 0, a, 1));
  SHOW(cublasSetVector(4, 0, host, 1, a, 1));
  SHOW(cublasGetVector(0, 4, a, 1, host, 1));
  SHOW(cublasGetVector(4, 4, a, 2, host, 3));
  SHOW(cublasSetMatrix(-1, 2, 4, host, 4, a, 4));
  SHOW(cublasGetMatrix(2, 2, 4, a, 0, host, 4));
  puts(cublasGetStatusName(CUBLAS_STATUS_NOT_SUPPORTED));
}

cublasStatus_t gemm_of(cublasHandle_t h, cudaDataType ab, cudaDataType out, int compute,
                       int algorithm = CUBLAS_GEMM_DEFAULT) {
  static const double scalars[2] = {};
  return cublasGemmEx(h, N, N, 16, 16, 16, scalars, a, ab, 16, b, ab, 16, scalars, c, out, 16,
                      cublasComputeType_t(compute), cublasGemmAlgo_t(algorithm));
}

void blas_products(cublasHandle_t h) {
  SHOW(cublasSgemm(nullptr, N, N, 4, 4, 4, &one, a, 4, b, 4, &zero, c, 4));
  SHOW(cublasSgemm(h, cublasOperation_t(7), N, 4, 4, 4, &one, a, 4, b, 4, &zero, c, 4));
  SHOW(cublasSgemm(h, N, N, -1, 4, 4, &one, a, 4, b, 4, &zero, c, 4));
  SHOW(cublasSgemm(h, N, N, 4, 4, -1, &one, a, 4, b, 4, &zero, c, 4));
  SHOW(cublasSgemm(h, N, N, 4, 4, 4, &one, a, 3, b, 4, &zero, c, 4));
  SHOW(cublasSgemm(h, T, N, 4, 4, 8, &one, a, 4, b, 8, &zero, c, 4));
  SHOW(cublasSgemm(h, N, T, 4, 8, 4, &one, a, 4, b, 4, &zero, c, 4));
  SHOW(cublasSgemm(h, N, N, 4, 4, 4, &one, a, 4, b, 4, &zero, c, 3));
  SHOW(cublasSgemm(h, N, N, 0, 4, 4, &one, a, 0, b, 4, &zero, c, 1));
  SHOW(cublasSgemm(h, N, N, 0, 4, 4, &one, a, 1, b, 4, &zero, c, 1));
  SHOW(cublasSgemm(h, N, N, 4, 4, 0, &one, nullptr, 4, nullptr, 1, &zero, c, 4));
  SHOW(cublasSgemm(h, N, N, 4, 4, 4, nullptr, a, 4, b, 4, &zero, c, 4));
  SHOW(cublasSgemm(h, N, N, 4, 4, 4, &one, a, 4, b, 4, nullptr, c, 4));
  SHOW(cublasSgemm(h, N, N, 4, 4, 4, &one, a, 4, b, 4, &zero, nullptr, 4));
  SHOW(cublasSgemmStridedBatched(h, N, N, 4, 4, 4, &one, a, 4, 0, b, 4, 0, &zero, c, 4, 16, -1));
  SHOW(cublasSgemmStridedBatched(h, N, N, 4, 4, 4, &one, a, 4, 0, b, 4, 0, &zero, c, 4, 16, 0));
  SHOW(gemm_of(h, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F));
  SHOW(gemm_of(h, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F_FAST_TF32));
  SHOW(gemm_of(h, CUDA_R_16F, CUDA_R_16F, CUDA_R_32F));
  SHOW(gemm_of(h, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_16F));
  SHOW(gemm_of(h, CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_16F));
  SHOW(gemm_of(h, CUDA_R_16BF, CUDA_R_16F, CUBLAS_COMPUTE_32F));
  SHOW(gemm_of(h, CUDA_R_32F, CUDA_R_16F, CUBLAS_COMPUTE_32F));
  SHOW(gemm_of(h, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_64F));
  SHOW(gemm_of(h, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_32F));
  SHOW(gemm_of(h, CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I));
  SHOW(gemm_of(h, CUDA_R_8I, CUDA_R_8I, CUBLAS_COMPUTE_32I));
  SHOW(gemm_of(h, CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I));
  SHOW(gemm_of(h, CUDA_R_32F, CUDA_R_32F, 200));
  SHOW(gemm_of(h, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 50));
  SHOW(gemm_of(h, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_ALGO5));
}

void blas_levels(cublasHandle_t h) {
  constexpr auto kLeft = CUBLAS_SIDE_LEFT;
  constexpr auto kLower = CUBLAS_FILL_MODE_LOWER;
  constexpr auto kUnit = CUBLAS_DIAG_UNIT;
  float sum = 5;
  int index = 5;
  SHOW(cublasSgemv(h, N, -1, 4, &one, a, 4, b, 1, &zero, c, 1));
  SHOW(cublasSgemv(h, T, 4, 2, &one, a, 3, b, 1, &zero, c, 1));
  SHOW(cublasSgemv(h, N, 4, 4, &one, a, 4, b, 0, &zero, c, 1));
  SHOW(cublasSgemv(h, N, 4, 4, &one, a, 4, b, 1, &zero, c, 0));
  SHOW(cublasSgemv(h, N, 4, 0, &one, a, 4, b, 1, &zero, c, 1));
  SHOW(cublasSger(h, 4, 4, &one, a, 0, b, 1, c, 4));
  SHOW(cublasSgeam(h, T, N, 4, 4, &one, c, 4, &one, b, 4, c, 4));
  SHOW(cublasStrsm(h, kLeft, kLower, N, kUnit, -1, 4, &one, a, 4, b, 4));
  SHOW(cublasStrsm(h, kLeft, kLower, N, kUnit, 4, 2, &one, a, 3, b, 4));
  SHOW(cublasStrsm(h, CUBLAS_SIDE_RIGHT, kLower, N, kUnit, 4, 2, &one, a, 2, b, 4));
  SHOW(cublasStrsm(h, kLeft, kLower, N, kUnit, 4, 2, &one, a, 4, b, 3));
  SHOW(cublasStrsm(h, kLeft, CUBLAS_FILL_MODE_FULL, N, kUnit, 4, 2, &one, a, 4, b, 4));
  SHOW(cublasStrsm(h, cublasSideMode_t(2), kLower, N, kUnit, 4, 2, &one, a, 4, b, 4));
  SHOW(cublasStrsv(h, kLower, N, kUnit, 4, a, 4, b, 0));
  SHOW(cublasSaxpy(nullptr, 4, &one, a, 1, b, 1));
  SHOW(cublasSaxpy(h, -1, &one, a, 1, b, 1));
  SHOW(cublasSscal(h, 4, &one, a, -1));
  SHOW(cublasSdot(h, 0, a, 1, b, 1, &sum));
  SHOW(sum);
  SHOW(cublasSnrm2(h, 4, a, 1, nullptr));
  SHOW(cublasIsamax(h, 4, a, 0, &index));
  SHOW(index);
  SHOW(cublasDotEx(h, 4, a, CUDA_R_16F, 1, b, CUDA_R_32F, 1, &sum, CUDA_R_32F, CUDA_R_32F));
  SHOW(cublasDotEx(h, 4, a, CUDA_R_16F, 1, b, CUDA_R_16F, 1, &sum, CUDA_R_16F, CUDA_R_16F));
  SHOW(cublasDotEx(h, 4, a, CUDA_R_16BF, 1, b, CUDA_R_16BF, 1, &sum, CUDA_R_16BF, CUDA_R_32F));
  SHOW(cublasAxpyEx(h, 4, &one, CUDA_R_32F, a, CUDA_R_16F, 1, b, CUDA_R_16F, 1, CUDA_R_64F));
}

void blas_light() {
  cublasLtHandle_t h;
  cublasLtMatmulDesc_t op;
  cublasLtMatmulPreference_t wishes;
  cublasLtMatrixLayout_t square, wide, cramped, halves;
  cublasLtMatmulHeuristicResult_t found;
  int value = 0, count = 0;
  size_t written = 0;
  cublasLtCreate(&h);
  cublasLtMatmulDescCreate(&op, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatmulPreferenceCreate(&wishes);
  cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, 16, 16, 16);
  cublasLtMatrixLayoutCreate(&wide, CUDA_R_32F, 16, 32, 16);
  cublasLtMatrixLayoutCreate(&halves, CUDA_R_16F, 16, 16, 16);
  SHOW(cublasLtMatrixLayoutCreate(&cramped, CUDA_R_32F, 16, 16, 8));
  const auto run = [&](cublasLtMatrixLayout_t first) {
    return cublasLtMatmul(h, op, &one, a, first, b, square, &zero, c, square, c, square, nullptr,
                          nullptr, 0, nullptr);
  };
  const auto search = [&](cublasLtMatrixLayout_t first, int wanted) {
    return cublasLtMatmulAlgoGetHeuristic(h, op, first, square, square, square, wishes, wanted,
                                          &found, &count);
  };
  const auto set = [&](int attribute, int number) {
    return cublasLtMatmulDescSetAttribute(op, cublasLtMatmulDescAttributes_t(attribute), &number,
                                          sizeof number);
  };
  SHOW(run(square));
  SHOW(run(wide));
  SHOW(run(cramped));
  SHOW(run(halves));
  SHOW(run(nullptr));

  SHOW(search(square, 1));
  SHOW(search(square, 0));
  SHOW(search(wide, 1));
  SHOW(search(halves, 1));
  SHOW(set(1000, 0));
  SHOW(set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, 0));
  SHOW(cublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_TRANSA, nullptr, 4));
  SHOW(cublasLtMatmulDescGetAttribute(op, CUBLASLT_MATMUL_DESC_EPILOGUE, nullptr, 0, &written));
  SHOW(written);
  SHOW(cublasLtMatmulDescGetAttribute(op, CUBLASLT_MATMUL_DESC_EPILOGUE, &value, 2, &written));
  SHOW(
      cublasLtMatmulDescGetAttribute(op, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, &value, 4, &written));
  SHOW(value);
  SHOW(cublasLtMatrixLayoutGetAttribute(wide, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &value, 4,
                                        nullptr));
  SHOW(value);
  SHOW(set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS));
  SHOW(run(square));
  SHOW(set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU_AUX));
  SHOW(run(square));
  SHOW(set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_DEFAULT) ||
       set(CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUDA_R_64F));
  SHOW(run(square));
  SHOW(cublasLtMatmulDescDestroy(nullptr));
}

void dnn_legacy(cudnnHandle_t h) {
  cudnnTensorDescriptor_t x, y, other, per_channel;
  cudnnFilterDescriptor_t w;
  cudnnConvolutionDescriptor_t how;
  for (auto* tensor : {&x, &y, &other, &per_channel}) cudnnCreateTensorDescriptor(tensor);
  cudnnCreateFilterDescriptor(&w);
  cudnnCreateConvolutionDescriptor(&how);
  const auto set = [](cudnnTensorDescriptor_t tensor, int channels, int size,
                      cudnnDataType_t type = CUDNN_DATA_FLOAT) {
    return cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, type, 1, channels, size, size);
  };
  const auto window = [&](int padding, int stride, int dilation) {
    return cudnnSetConvolution2dDescriptor(how, padding, padding, stride, stride, dilation,
                                           dilation, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT);
  };
  const auto forward = [&](cudnnTensorDescriptor_t in, cudnnTensorDescriptor_t out,
                           const float* data = a, int algorithm = 0) {
    return cudnnConvolutionForward(h, &one, in, data, w, b, how,
                                   cudnnConvolutionFwdAlgo_t(algorithm), nullptr, 0, &zero, out, c);
  };
  const auto infer = [&](cudnnTensorDescriptor_t parameters, double epsilon) {
    return cudnnBatchNormalizationForwardInference(h, CUDNN_BATCHNORM_SPATIAL, &one, &zero, x, a, x,
                                                   c, parameters, b, b, b, b, epsilon);
  };
  const int many[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
  int n = 0, k = 0, p = 0, q = 0;
  SHOW_KIND(cudnnSetStream(nullptr, nullptr));
  SHOW_KIND(set(x, 0, 8));
  SHOW_KIND(set(x, 4, -1));
  SHOW_KIND(set(nullptr, 4, 8));
  SHOW_KIND(set(x, 4, 8, cudnnDataType_t(99)));
  SHOW_KIND(cudnnSetTensor4dDescriptor(x, cudnnTensorFormat_t(9), CUDNN_DATA_FLOAT, 1, 4, 8, 8));
  SHOW_KIND(cudnnSetTensorNdDescriptor(x, CUDNN_DATA_FLOAT, 9, many, many));
  SHOW_KIND(cudnnSetFilter4dDescriptor(w, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 2, 0, 3, 3));
  SHOW_KIND(window(-1, 1, 1));
  SHOW_KIND(window(0, 0, 1));
  SHOW_KIND(window(0, 1, 0));
  SHOW_KIND(set(x, 4, 8) || set(y, 2, 6) || window(0, 1, 1) ||
            cudnnSetFilter4dDescriptor(w, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 2, 4, 3, 3));
  SHOW_KIND(cudnnGetConvolution2dForwardOutputDim(how, x, w, &n, &k, &p, &q));
  SHOW(n * 1000 + k * 100 + p * 10 + q);
  SHOW_KIND(forward(x, y));
  SHOW_KIND(forward(nullptr, y));
  SHOW_KIND(forward(x, y, nullptr));
  SHOW_KIND(forward(x, y, a, 99));
  SHOW_KIND(forward(x, y, a, CUDNN_CONVOLUTION_FWD_ALGO_DIRECT));
  SHOW_KIND((set(other, 3, 8), forward(other, y)));
  SHOW_KIND((set(other, 3, 6), forward(x, other)));
  SHOW_KIND((set(other, 2, 7), forward(x, other)));
  SHOW_KIND((set(other, 4, 8, CUDNN_DATA_DOUBLE), forward(other, y)));
  SHOW_KIND(cudnnDeriveBNTensorDescriptor(per_channel, x, CUDNN_BATCHNORM_SPATIAL));
  SHOW_KIND(infer(per_channel, 1e-5));
  SHOW_KIND(infer(per_channel, -1));
  SHOW_KIND(infer(y, 1e-5));
  SHOW_KIND(cudnnAddTensor(h, &one, y, a, &one, x, c));
}

void dnn_graph() {
  cudnnBackendDescriptor_t tensor, graph;
  const int64_t number = 1;
  int64_t count = 0, value = 0;
  cudnnBackendCreateDescriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR, &tensor);
  cudnnBackendCreateDescriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, &graph);

  SHOW_KIND(
      cudnnBackendSetAttribute(tensor, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_FLOAT, 1, &number));
  SHOW_KIND(
      cudnnBackendSetAttribute(tensor, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, nullptr));
  SHOW_KIND(cudnnBackendSetAttribute(tensor, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64,
                                     1, &number));
  SHOW_KIND(
      cudnnBackendSetAttribute(tensor, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, &number));
  SHOW_KIND(cudnnBackendGetAttribute(tensor, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1,
                                     &count, &value));
  SHOW_KIND(cudnnBackendFinalize(tensor));
  SHOW_KIND(cudnnBackendFinalize(graph));

  puts(cudnnGetErrorString(CUDNN_STATUS_BAD_PARAM));
}

void random_numbers() {
  curandGenerator_t g;
  SHOW(curandCreateGenerator(&g, curandRngType_t(7)));
  SHOW(curandCreateGenerator(&g, CURAND_RNG_PSEUDO_XORWOW));
  SHOW(curandGenerateUniform(nullptr, a, 4));
  SHOW(curandDestroyGenerator(nullptr));
  SHOW(curandGenerateUniform(g, a, 0));
  SHOW(curandGenerateNormal(g, a, 3, 0, 1));
  SHOW(curandGenerateLogNormalDouble(g, reinterpret_cast<double*>(a), 3, 0, 1));
  SHOW(curandGenerateLongLong(g, reinterpret_cast<unsigned long long*>(a), 4));
  SHOW(curandGeneratePoisson(g, reinterpret_cast<unsigned*>(a), 4, -1));
  SHOW(curandSetGeneratorOrdering(g, CURAND_ORDERING_QUASI_DEFAULT));
  SHOW(curandSetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_LEGACY));
  SHOW(curandSetQuasiRandomGeneratorDimensions(g, 2));
  SHOW(curandDestroyGenerator(g));
  SHOW(curandCreateGenerator(&g, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  SHOW(curandGenerateNormal(g, a, 3, 0, 1));
  SHOW(curandSetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_SEEDED));
}

void transforms() {
  cufftHandle plan, empty;
  int sizes[4] = {4, 4, 4, 4};
  size_t bytes;
  auto* in = reinterpret_cast<cufftComplex*>(a);
  SHOW(cufftPlan1d(&plan, 0, CUFFT_C2C, 1));
  SHOW(cufftPlan1d(&plan, 8, CUFFT_C2C, 0));
  SHOW(cufftPlan1d(&plan, 8, cufftType(3), 1));
  SHOW(cufftPlan1d(nullptr, 8, CUFFT_C2C, 1));

  SHOW(cufftPlanMany(&plan, 0, sizes, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1));
  SHOW(cufftPlanMany(&plan, 1, nullptr, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1));
  SHOW(cufftDestroy(12345));
  SHOW(cufftSetStream(12345, nullptr));
  SHOW(cufftExecC2C(12345, in, in, CUFFT_FORWARD));
  SHOW(cufftCreate(&empty));
  SHOW(cufftExecC2C(empty, in, in, CUFFT_FORWARD));
  SHOW(cufftPlan1d(&plan, 8, CUFFT_C2C, 1));
  SHOW(cufftMakePlan1d(plan, 8, CUFFT_C2C, 1, &bytes));
  SHOW(cufftPlan1d(&plan, 8, CUFFT_C2C, 1));
  SHOW(cufftExecC2C(plan, in, in, CUFFT_INVERSE));

  SHOW(cufftExecC2C(plan, in, in, 0));

  SHOW(cufftDestroy(plan));
  SHOW(cufftDestroy(plan));
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  for (float** array : {&a, &b, &c}) cudaMalloc(array, 1 << 16), cudaMemset(*array, 0, 1 << 16);
  cublasHandle_t blas;
  cudnnHandle_t dnn;
  SHOW(cublasCreate(&blas));
  SHOW(cudnnCreate(&dnn));
  random_numbers();
  transforms();
  blas_handle(blas);
  blas_products(blas);
  blas_levels(blas);
  blas_light();
  dnn_legacy(dnn);
  dnn_graph();
  SHOW(cudaDeviceSynchronize());
}
