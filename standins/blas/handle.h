// What all of cuBLAS's entry points share.
#pragma once

#define CUBLASAPI
#include <cublas_api.h>

#include "common/queue.h"

struct cublasContext {  // NOLINT(readability-identifier-naming)
  CUstream stream = nullptr;
  warpsim::standins::Workspace workspace = default_workspace();
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;  // no kernel of ours needs any
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  int sm_target = 0;

  // As much as NVIDIA recommends for Hopper.
  static warpsim::standins::Workspace default_workspace() { return {nullptr, 32 << 20}; }
};

namespace warpsim::standins::blas {

constexpr Library kLibrary{
    "cublas",
    {CUBLAS_STATUS_NOT_SUPPORTED, CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_ALLOC_FAILED,
     CUBLAS_STATUS_EXECUTION_FAILED, CUBLAS_STATUS_INTERNAL_ERROR}};

inline void require_valid(bool holds) { require(holds, CUBLAS_STATUS_INVALID_VALUE); }

// One call that computes.
struct Call {
  explicit Call(const cublasContext& handle)
      : handle(handle), queue(kLibrary, handle.stream, handle.workspace) {
    if (handle.sm_target != 0) queue.gpu.sms = std::min(queue.gpu.sms, handle.sm_target);
  }

  [[nodiscard]] bool has_scalars_on_device() const {
    return handle.pointer_mode == CUBLAS_POINTER_MODE_DEVICE;
  }

  [[nodiscard]] Scalar scalar(const void* pointer, Type stored) const {
    require_valid(pointer != nullptr);
    return scalar_at(pointer, has_scalars_on_device(), stored, arithmetic_of(stored));
  }

  const cublasContext& handle;
  Queue queue;
};

template <class Body>
cublasStatus_t with_handle(cublasHandle_t handle, Body body) {
  return guarded<cublasStatus_t>(kLibrary, [&] {
    require(handle != nullptr, CUBLAS_STATUS_NOT_INITIALIZED);
    body(*handle);
  });
}

// Runs `function(Call&, arguments...)`.
template <class Function, class... Arguments>
cublasStatus_t call(cublasHandle_t handle, Function function, const Arguments&... arguments) {
  return with_handle(handle, [&](const cublasContext& context) {
    Call held(context);
    function(held, arguments...);
  });
}

// Where BLAS starts to read a vector: at its end, if the step is negative.
inline void* first_element(const void* vector, Type type, Index length, Index step) {
  return moved(vector, step < 0 && length > 0 ? (1 - length) * step * bytes_of(type) : 0);
}

// op(matrix), for one that is stored by columns.
inline View view_of(const void* matrix, Index lead, cublasOperation_t operation = CUBLAS_OP_N) {
  const View stored{const_cast<void*>(matrix), 1, lead};
  return operation == CUBLAS_OP_N ? stored : transposed(stored);
}

inline void require_operation(cublasOperation_t operation) {
  require_valid(static_cast<unsigned>(operation) <= CUBLAS_OP_C);
}

// One of the operands of a batched call: an array of pointers, or a pointer and a stride.
struct Batch {
  const void* data;
  Index stride = 0;
  bool is_indirect = false;

  static Batch of_pointers(const void* array) { return {array, 0, true}; }

  [[nodiscard]] View view(Index lead, cublasOperation_t operation = CUBLAS_OP_N) const {
    View all = view_of(data, lead, operation);
    all.batch_stride = stride;
    all.is_indirect = is_indirect;
    return all;
  }
};

}  // namespace warpsim::standins::blas

// Each function exists with sizes of 32 and of 64 bits, and most for four types.
#define BOTH_SIZES(DEFINE, ...) DEFINE(, int, __VA_ARGS__) DEFINE(_64, int64_t, __VA_ARGS__)
#define REAL_TYPES(DEFINE) \
  BOTH_SIZES(DEFINE, S, float, CUDA_R_32F) BOTH_SIZES(DEFINE, D, double, CUDA_R_64F)
#define COMPLEX_TYPES(DEFINE) \
  BOTH_SIZES(DEFINE, C, cuComplex, CUDA_C_32F) BOTH_SIZES(DEFINE, Z, cuDoubleComplex, CUDA_C_64F)
#define FOUR_TYPES(DEFINE) REAL_TYPES(DEFINE) COMPLEX_TYPES(DEFINE)
