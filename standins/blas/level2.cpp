// Matrices with vectors: gemv and ger, which are products with one column or one step of k.
#include <algorithm>

#include "blas/handle.h"
#include "gemm/multiply.h"

using namespace warpsim::standins;
using namespace warpsim::standins::blas;

namespace {

struct Vectors {
  Batch batch;
  Index step;

  // As matrices of one column.
  [[nodiscard]] View view(Type type, Index length) const {
    View column = batch.view(0);
    column.row_stride = step;
    return step < 0 ? part_of(column, type, 1 - length, 0) : column;
  }
};

void gemv(Call& call, cublasOperation_t operation, Index m, Index n, const void* alpha,
          const Batch& a, Index lda, const Vectors& x, const void* beta, const Vectors& y,
          Index batches, Type type, Type y_type) {
  require_operation(operation);
  // NVIDIA's library checks no more than this, whatever its manual says.
  if (m <= 0 || n <= 0) return;
  require_valid(batches >= 0 && lda >= m);
  if (operation != CUBLAS_OP_N) std::swap(m, n);
  Product product =
      Product::plain(m, 1, n, {a.view(lda, operation), type, operation == CUBLAS_OP_C},
                     {transposed(x.view(type, n)), type}, y.view(y_type, m));
  // A matrix of one row has any stride between its rows.
  if (x.step != 1) product.b.view.row_stride = 1;
  product.batches = batches;
  product.c_type = product.d_type = y_type;
  product.output.alpha = call.scalar(alpha, product.scale);
  product.output.beta = call.scalar(beta, product.scale);
  multiply(call.queue, product);
}

void ger(Call& call, Index m, Index n, const void* alpha, const Vectors& x, const Vectors& y,
         void* a, Index lda, Type type, bool conjugates) {
  require_valid(m >= 0 && n >= 0 && lda >= std::max<Index>(m, 1) && x.step != 0 && y.step != 0);
  Product product = Product::plain(m, n, 1, {x.view(type, m), type},
                                   {y.view(type, n), type, conjugates}, view_of(a, lda));
  product.allows_tensor_cores = false;
  product.output.alpha = call.scalar(alpha, type);
  product.output.beta = scalar_of(1, type);
  multiply(call.queue, product);
}

}  // namespace

#define GEMV_BATCHED(SIZE, Int, L, T, type, Y, y_type, S)                                         \
  cublasStatus_t cublas##L##gemvBatched##SIZE(cublasHandle_t handle, cublasOperation_t operation, \
                                              Int m, Int n, const S* alpha, const T* const a[],   \
                                              Int lda, const T* const x[], Int incx,              \
                                              const S* beta, Y* const y[], Int incy, Int count) { \
    return call(handle, gemv, operation, m, n, alpha, Batch::of_pointers(a), lda,                 \
                Vectors{Batch::of_pointers(x), incx}, beta, Vectors{Batch::of_pointers(y), incy}, \
                count, type, y_type);                                                             \
  }                                                                                               \
  cublasStatus_t cublas##L##gemvStridedBatched##SIZE(                                             \
      cublasHandle_t handle, cublasOperation_t operation, Int m, Int n, const S* alpha,           \
      const T* a, Int lda, Index stride_a, const T* x, Int incx, Index stride_x, const S* beta,   \
      Y* y, Int incy, Index stride_y, Int count) {                                                \
    return call(handle, gemv, operation, m, n, alpha, Batch{a, stride_a}, lda,                    \
                Vectors{{x, stride_x}, incx}, beta, Vectors{{y, stride_y}, incy}, count, type,    \
                y_type);                                                                          \
  }

#define GEMV(SIZE, Int, L, T, type)                                                              \
  GEMV_BATCHED(SIZE, Int, L, T, type, T, type, T)                                                \
  cublasStatus_t cublas##L##gemv_v2##SIZE(cublasHandle_t handle, cublasOperation_t operation,    \
                                          Int m, Int n, const T* alpha, const T* a, Int lda,     \
                                          const T* x, Int incx, const T* beta, T* y, Int incy) { \
    return call(handle, gemv, operation, m, n, alpha, Batch{a}, lda, Vectors{{x}, incx}, beta,   \
                Vectors{{y}, incy}, 1, type, type);                                              \
  }

#define GER(SIZE, Int, name, T, type, conjugates)                                               \
  cublasStatus_t cublas##name##_v2##SIZE(cublasHandle_t handle, Int m, Int n, const T* alpha,   \
                                         const T* x, Int incx, const T* y, Int incy, T* a,      \
                                         Int lda) {                                             \
    return call(handle, ger, m, n, alpha, Vectors{{x}, incx}, Vectors{{y}, incy}, a, lda, type, \
                conjugates);                                                                    \
  }
#define REAL_GER(SIZE, Int, L, T, type) GER(SIZE, Int, L##ger, T, type, false)
#define COMPLEX_GER(SIZE, Int, L, T, type) \
  GER(SIZE, Int, L##geru, T, type, false) GER(SIZE, Int, L##gerc, T, type, true)

extern "C" {
FOUR_TYPES(GEMV)
BOTH_SIZES(GEMV_BATCHED, HSH, __half, CUDA_R_16F, __half, CUDA_R_16F, float)
BOTH_SIZES(GEMV_BATCHED, HSS, __half, CUDA_R_16F, float, CUDA_R_32F, float)
BOTH_SIZES(GEMV_BATCHED, TST, __nv_bfloat16, CUDA_R_16BF, __nv_bfloat16, CUDA_R_16BF, float)
BOTH_SIZES(GEMV_BATCHED, TSS, __nv_bfloat16, CUDA_R_16BF, float, CUDA_R_32F, float)
REAL_TYPES(REAL_GER)
COMPLEX_TYPES(COMPLEX_GER)
}
