// cuBLASLt's descriptors. A program may keep one in an opaque struct of its own, so each is plain
// data that fits there.
#pragma once

#include <cublasLt.h>

#include <cstdint>

#include "blas/handle.h"

namespace warpsim::standins::lt {

struct Layout {
  Type type;
  cublasLtOrder_t order = CUBLASLT_ORDER_COL;
  std::uint64_t rows;
  std::uint64_t columns;
  std::int64_t lead;
  std::int32_t batches = 1;
  cublasLtBatchMode_t batch_mode = CUBLASLT_BATCH_MODE_STRIDED;
  std::int64_t batch_stride = 0;
  std::int64_t plane_offset = 0;

  // op(matrix). Throws if the layout is invalid, or one that is not supported.
  [[nodiscard]] View view(const void* data, cublasOperation_t operation = CUBLAS_OP_N) const;
};

struct Matmul {
  static constexpr auto kUnset = static_cast<std::int32_t>(-1);

  cublasComputeType_t compute;
  Type scale_type;
  cublasLtPointerMode_t pointer_mode = CUBLASLT_POINTER_MODE_HOST;
  cublasOperation_t op_a = CUBLAS_OP_N;
  cublasOperation_t op_b = CUBLAS_OP_N;
  cublasOperation_t op_c = CUBLAS_OP_N;
  cublasFillMode_t fill = CUBLAS_FILL_MODE_FULL;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  void* bias = nullptr;
  std::int64_t bias_batch_stride = 0;
  void* auxiliary = nullptr;
  std::int64_t auxiliary_lead = 0;
  std::int64_t auxiliary_batch_stride = 0;
  std::int64_t alpha_batch_stride = 0;
  float* a_scale = nullptr;
  float* b_scale = nullptr;
  float* c_scale = nullptr;
  float* d_scale = nullptr;
  float* auxiliary_scale = nullptr;
  float* d_maximum = nullptr;
  float* auxiliary_maximum = nullptr;
  std::int32_t sm_target = 0;
  std::int32_t bias_type = kUnset;
  std::int32_t auxiliary_type = kUnset;
  cublasLtMatmulMatrixScale_t a_scale_mode = CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F;
  cublasLtMatmulMatrixScale_t b_scale_mode = CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F;
  std::int8_t accumulates_fast = 0;
};

struct Transform {
  Type scale_type;
  cublasLtPointerMode_t pointer_mode = CUBLASLT_POINTER_MODE_HOST;
  cublasOperation_t op_a = CUBLAS_OP_N;
  cublasOperation_t op_b = CUBLAS_OP_N;
};

struct Preference {
  cublasLtMatmulSearch_t search = CUBLASLT_SEARCH_BEST_FIT;
  std::uint32_t reduction_schemes = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::uint64_t workspace_bytes = 0;
  std::uint32_t a_alignment = 256;
  std::uint32_t b_alignment = 256;
  std::uint32_t c_alignment = 256;
  std::uint32_t d_alignment = 256;
  float most_waves = 0;
  std::uint64_t implementations = UINT64_MAX;
};

// What a cublasLtMatmulAlgo_t holds: one of the plans of gemm/.
struct Algorithm {
  Index rank;
  Index workspace_bytes;  // that the ranking was for
  Index needed_bytes;
  std::int32_t engine = 0;
  std::int32_t splits = 1;
};

template <class T, class Opaque>
T& inside(Opaque* descriptor) {
  static_assert(sizeof(T) <= sizeof(Opaque));
  blas::require_valid(descriptor != nullptr);
  return *reinterpret_cast<T*>(descriptor);
}

}  // namespace warpsim::standins::lt
