// The sum of two matrices, which is also how programs transpose one.
#include <algorithm>

#include "blas/handle.h"
#include "tensor/copy.h"

using namespace warpsim::standins;
using namespace warpsim::standins::blas;

namespace {

void geam(Call& call, cublasOperation_t op_a, cublasOperation_t op_b, Index m, Index n,
          const void* alpha, const void* a, Index lda, const void* beta, const void* b, Index ldb,
          void* c, Index ldc, Type type) {
  require_valid(m >= 0 && n >= 0 && ldc >= std::max<Index>(m, 1));
  const auto operand = [&](const void* matrix, Index lead, cublasOperation_t operation) {
    require_operation(operation);
    require_valid(lead >= std::max<Index>(operation == CUBLAS_OP_N ? m : n, 1));
    require_valid(matrix != c || (lead == ldc && operation == CUBLAS_OP_N));
    return view_of(matrix, lead, operation);
  };
  const View from = operand(a, lda, op_a);
  const View other = operand(b, ldb, op_b);
  copy(call.queue, {c,
                    type,
                    a,
                    type,
                    {{m, 1, from.row_stride, other.row_stride},
                     {n, ldc, from.column_stride, other.column_stride}},
                    Copy::Blend{type, call.scalar(alpha, type), call.scalar(beta, type), b,
                                op_a == CUBLAS_OP_C, op_b == CUBLAS_OP_C}});
}

}  // namespace

#define GEAM(SIZE, Int, L, T, type)                                                             \
  cublasStatus_t cublas##L##geam##SIZE(                                                         \
      cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, Int m, Int n,      \
      const T* alpha, const T* a, Int lda, const T* beta, const T* b, Int ldb, T* c, Int ldc) { \
    return call(handle, geam, op_a, op_b, m, n, alpha, a, lda, beta, b, ldb, c, ldc, type);     \
  }

extern "C" {
FOUR_TYPES(GEAM)
}
