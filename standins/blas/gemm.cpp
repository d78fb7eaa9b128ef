// The products of matrices, in all their forms.
#include <algorithm>

#include "blas/precision.h"
#include "gemm/multiply.h"

using namespace warpsim::standins;
using namespace warpsim::standins::blas;

namespace {

struct Shape {
  cublasOperation_t op_a;
  cublasOperation_t op_b;
  Index m;
  Index n;
  Index k;
  Index batches = 1;
};

struct Matrix {
  Batch batch;
  Type type;
  Index lead;
};

// What the manual asks of the matrices in an array of pointers.
int promised_alignment(Type type, Index k) {
  return bytes_of(type) != 2 ? 0 : k % 8 == 0 ? 16 : k % 2 == 0 ? 4 : 0;
}

void gemm_as(Call& call, const Shape& shape, const void* alpha, const Matrix& a, const Matrix& b,
             const void* beta, const Matrix& c, cublasComputeType_t compute) {
  require_operation(shape.op_a);
  require_operation(shape.op_b);
  require_valid(std::min({shape.m, shape.n, shape.k, shape.batches}) >= 0);
  require_valid(a.lead >= std::max<Index>(shape.op_a == CUBLAS_OP_N ? shape.m : shape.k, 1) &&
                b.lead >= std::max<Index>(shape.op_b == CUBLAS_OP_N ? shape.k : shape.n, 1) &&
                c.lead >= std::max<Index>(shape.m, 1));
  if (shape.m == 0 || shape.n == 0 || shape.batches == 0) return;
  Product product =
      Product::plain(shape.m, shape.n, shape.k,
                     {a.batch.view(a.lead, shape.op_a), a.type, shape.op_a == CUBLAS_OP_C, false,
                      promised_alignment(a.type, shape.k)},
                     {transposed(b.batch.view(b.lead, shape.op_b)), b.type,
                      shape.op_b == CUBLAS_OP_C, false, promised_alignment(b.type, shape.k)},
                     c.batch.view(c.lead));
  product.batches = shape.batches;
  product.c_type = product.d_type = c.type;
  const Type scalar = scalar_type_of(compute, c.type);
  set_precision(product, compute, scalar, call.queue.gpu);
  product.output.alpha = call.scalar(alpha, scalar);
  product.output.beta = call.scalar(beta, scalar);
  require_valid(c.batch.data != nullptr || is_one(product.output.beta, product.scale));
  multiply(call.queue, product);
}

// In the arithmetic of `type`, as the handle's math mode has it.
void gemm(Call& call, const Shape& shape, const void* alpha, const Matrix& a, const Matrix& b,
          const void* beta, const Matrix& c, Type type) {
  gemm_as(call, shape, alpha, a, b, beta, c, compute_type_of(type, call.handle.math_mode));
}

// From Ampere on, NVIDIA's library too makes its own choice of algorithm.
void gemm_ex(Call& call, const Shape& shape, const void* alpha, const Matrix& a, const Matrix& b,
             const void* beta, const Matrix& c, cublasComputeType_t compute,
             cublasGemmAlgo_t algorithm) {
  require_valid(
      (algorithm >= CUBLAS_GEMM_DEFAULT && algorithm <= CUBLAS_GEMM_ALGO23) ||
      (algorithm >= CUBLAS_GEMM_DEFAULT_TENSOR_OP && algorithm <= CUBLAS_GEMM_ALGO15_TENSOR_OP) ||
      algorithm == CUBLAS_GEMM_AUTOTUNE);
  // Before CUDA 11 the compute type was a cudaDataType, and those are still taken.
  if (compute < CUBLAS_COMPUTE_16F)
    compute = compute_type_of(static_cast<Type>(compute), call.handle.math_mode);
  if (compute == CUBLAS_COMPUTE_32F) compute = compute_type_of(CUDA_R_32F, call.handle.math_mode);
  gemm_as(call, shape, alpha, a, b, beta, c, compute);
}

}  // namespace

#define SHAPE(Int) \
  cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, Int m, Int n, Int k

#define GEMM(SIZE, Int, name, T, type)                                                           \
  cublasStatus_t cublas##name##SIZE(SHAPE(Int), const T* alpha, const T* a, Int lda, const T* b, \
                                    Int ldb, const T* beta, T* c, Int ldc) {                     \
    return call(handle, gemm, Shape{op_a, op_b, m, n, k}, alpha, Matrix{{a}, type, lda},         \
                Matrix{{b}, type, ldb}, beta, Matrix{{c}, type, ldc}, type);                     \
  }

#define GEMM_BATCHED(SIZE, Int, name, T, type)                                                    \
  cublasStatus_t cublas##name##Batched##SIZE(SHAPE(Int), const T* alpha, const T* const a[],      \
                                             Int lda, const T* const b[], Int ldb, const T* beta, \
                                             T* const c[], Int ldc, Int count) {                  \
    return call(handle, gemm, Shape{op_a, op_b, m, n, k, count}, alpha,                           \
                Matrix{Batch::of_pointers(a), type, lda},                                         \
                Matrix{Batch::of_pointers(b), type, ldb}, beta,                                   \
                Matrix{Batch::of_pointers(c), type, ldc}, type);                                  \
  }                                                                                               \
  cublasStatus_t cublas##name##StridedBatched##SIZE(                                              \
      SHAPE(Int), const T* alpha, const T* a, Int lda, Index stride_a, const T* b, Int ldb,       \
      Index stride_b, const T* beta, T* c, Int ldc, Index stride_c, Int count) {                  \
    return call(handle, gemm, Shape{op_a, op_b, m, n, k, count}, alpha,                           \
                Matrix{{a, stride_a}, type, lda}, Matrix{{b, stride_b}, type, ldb}, beta,         \
                Matrix{{c, stride_c}, type, ldc}, type);                                          \
  }

#define GEMMS(SIZE, Int, L, T, type) \
  GEMM(SIZE, Int, L##gemm_v2, T, type) GEMM_BATCHED(SIZE, Int, L##gemm, T, type)

#define GEMM_MIXED(SIZE, Int, name, T, type)                                                     \
  cublasStatus_t cublas##name##SIZE(SHAPE(Int), const T* alpha, const void* a, Type a_type,      \
                                    Int lda, const void* b, Type b_type, Int ldb, const T* beta, \
                                    void* c, Type c_type, Int ldc) {                             \
    return call(handle, gemm, Shape{op_a, op_b, m, n, k}, alpha, Matrix{{a}, a_type, lda},       \
                Matrix{{b}, b_type, ldb}, beta, Matrix{{c}, c_type, ldc}, type);                 \
  }

#define GEMM_EX(SIZE, Int, ...)                                                                    \
  cublasStatus_t cublasGemmEx##SIZE(SHAPE(Int), const void* alpha, const void* a, Type a_type,     \
                                    Int lda, const void* b, Type b_type, Int ldb,                  \
                                    const void* beta, void* c, Type c_type, Int ldc,               \
                                    cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {     \
    return call(handle, gemm_ex, Shape{op_a, op_b, m, n, k}, alpha, Matrix{{a}, a_type, lda},      \
                Matrix{{b}, b_type, ldb}, beta, Matrix{{c}, c_type, ldc}, compute, algorithm);     \
  }                                                                                                \
  cublasStatus_t cublasGemmBatchedEx##SIZE(                                                        \
      SHAPE(Int), const void* alpha, const void* const a[], Type a_type, Int lda,                  \
      const void* const b[], Type b_type, Int ldb, const void* beta, void* const c[], Type c_type, \
      Int ldc, Int count, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {               \
    return call(handle, gemm_ex, Shape{op_a, op_b, m, n, k, count}, alpha,                         \
                Matrix{Batch::of_pointers(a), a_type, lda},                                        \
                Matrix{Batch::of_pointers(b), b_type, ldb}, beta,                                  \
                Matrix{Batch::of_pointers(c), c_type, ldc}, compute, algorithm);                   \
  }                                                                                                \
  cublasStatus_t cublasGemmStridedBatchedEx##SIZE(                                                 \
      SHAPE(Int), const void* alpha, const void* a, Type a_type, Int lda, Index stride_a,          \
      const void* b, Type b_type, Int ldb, Index stride_b, const void* beta, void* c, Type c_type, \
      Int ldc, Index stride_c, Int count, cublasComputeType_t compute,                             \
      cublasGemmAlgo_t algorithm) {                                                                \
    return call(handle, gemm_ex, Shape{op_a, op_b, m, n, k, count}, alpha,                         \
                Matrix{{a, stride_a}, a_type, lda}, Matrix{{b, stride_b}, b_type, ldb}, beta,      \
                Matrix{{c, stride_c}, c_type, ldc}, compute, algorithm);                           \
  }

extern "C" {
FOUR_TYPES(GEMMS)
BOTH_SIZES(GEMM, Hgemm, __half, CUDA_R_16F)
BOTH_SIZES(GEMM_BATCHED, Hgemm, __half, CUDA_R_16F)
// Gauss's three multiplications would only be less exact.
BOTH_SIZES(GEMM, Cgemm3m, cuComplex, CUDA_C_32F)
BOTH_SIZES(GEMM, Zgemm3m, cuDoubleComplex, CUDA_C_64F)
BOTH_SIZES(GEMM_BATCHED, Cgemm3m, cuComplex, CUDA_C_32F)
BOTH_SIZES(GEMM_MIXED, SgemmEx, float, CUDA_R_32F)
BOTH_SIZES(GEMM_MIXED, CgemmEx, cuComplex, CUDA_C_32F)
BOTH_SIZES(GEMM_EX, )
}
