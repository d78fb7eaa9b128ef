// cublasLtMatrixTransform: the sum of two matrices, in another order or type.
#include "lt/descriptors.h"
#include "tensor/copy.h"

using namespace warpsim::standins;
using namespace warpsim::standins::lt;
using blas::require_valid;

extern "C" cublasStatus_t cublasLtMatrixTransform(cublasLtHandle_t handle,
                                                  cublasLtMatrixTransformDesc_t descriptor,
                                                  const void* alpha, const void* a,
                                                  cublasLtMatrixLayout_t a_layout, const void* beta,
                                                  const void* b, cublasLtMatrixLayout_t b_layout,
                                                  void* c, cublasLtMatrixLayout_t c_layout,
                                                  cudaStream_t stream) {
  return blas::with_handle(
      reinterpret_cast<cublasHandle_t>(handle), [&](const cublasContext& /*unused*/) {
        const Transform& transform = inside<Transform>(descriptor);
        const Layout& out = inside<Layout>(c_layout);
        require_support(transform.pointer_mode <= CUBLASLT_POINTER_MODE_DEVICE,
                        "a transform with a vector of scalars");
        const Type scale = arithmetic_of(transform.scale_type);
        require_support(scale == transform.scale_type && is_complex(scale) == is_complex(out.type),
                        "a transform with scalars of {}", name_of(transform.scale_type));
        const auto scalar = [&](const void* pointer, const void* matrix) {
          return pointer == nullptr || matrix == nullptr
                     ? Scalar{}
                     : scalar_at(pointer, transform.pointer_mode == CUBLASLT_POINTER_MODE_DEVICE,
                                 scale, scale);
        };
        const auto operand = [&](const void* data, cublasLtMatrixLayout_t given,
                                 cublasOperation_t operation) {
          if (data == nullptr) return View{};
          const Layout& layout = inside<Layout>(given);
          const bool is_plain = operation == CUBLAS_OP_N;
          require_valid(layout.rows == (is_plain ? out.rows : out.columns) &&
                        layout.columns == (is_plain ? out.columns : out.rows) &&
                        layout.batches == out.batches);
          require_support(layout.batch_mode == CUBLASLT_BATCH_MODE_STRIDED,
                          "a transform of an array of pointers");
          return layout.view(data, operation);
        };
        require_valid(c != nullptr);
        const View to = operand(c, c_layout, CUBLAS_OP_N);
        const View from = operand(a, a_layout, transform.op_a);
        const View other = operand(b, b_layout, transform.op_b);
        require_support(b == nullptr || inside<Layout>(b_layout).type == out.type,
                        "a transform whose B and C differ in type");
        Queue queue(blas::kLibrary, stream);
        copy(queue,
             {c,
              out.type,
              a,
              a == nullptr ? out.type : inside<Layout>(a_layout).type,
              {{static_cast<Index>(out.rows), to.row_stride, from.row_stride, other.row_stride},
               {static_cast<Index>(out.columns), to.column_stride, from.column_stride,
                other.column_stride},
               {out.batches, to.batch_stride, from.batch_stride, other.batch_stride}},
              Copy::Blend{scale, scalar(alpha, a), scalar(beta, b), b,
                          transform.op_a == CUBLAS_OP_C, transform.op_b == CUBLAS_OP_C}});
      });
}
