// Copies of vectors and matrices between the host and the GPU.
#include "blas/handle.h"

using namespace warpsim::standins;
using namespace warpsim::standins::blas;

namespace {

cublasStatus_t transfer(Index rows, Index columns, Index element_bytes, const void* from,
                        Index from_lead, void* to, Index to_lead, CUstream stream, bool waits) {
  return guarded<cublasStatus_t>(kLibrary, [=] {
    require_valid(rows >= 0 && columns >= 0 && element_bytes > 0 && from_lead > 0 && to_lead > 0);
    if (rows == 0 || columns == 0) return;
    Gpu::current();
    const auto bytes = [element_bytes](Index count) {
      return static_cast<size_t>(count * element_bytes);
    };
    const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .srcDevice = address_of(from),
                             .srcPitch = bytes(from_lead),
                             .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .dstDevice = address_of(to),
                             .dstPitch = bytes(to_lead),
                             .WidthInBytes = bytes(rows),
                             .Height = static_cast<size_t>(columns)};
    const bool is_dense = columns == 1 || (from_lead == rows && to_lead == rows);
    CUresult result =
        is_dense ? cuMemcpyAsync(address_of(to), address_of(from), bytes(rows * columns), stream)
                 : cuMemcpy2DAsync(&copy, stream);
    if (result == CUDA_SUCCESS && waits) result = cuStreamSynchronize(stream);
    require(result == CUDA_SUCCESS, CUBLAS_STATUS_MAPPING_ERROR);
  });
}

}  // namespace

#define TRANSFERS(SIZE, Int, Way)                                                                  \
  cublasStatus_t cublas##Way##Vector##SIZE(Int n, Int bytes, const void* from, Int from_step,      \
                                           void* to, Int to_step) {                                \
    return transfer(1, n, bytes, from, from_step, to, to_step, nullptr, true);                     \
  }                                                                                                \
  cublasStatus_t cublas##Way##VectorAsync##SIZE(Int n, Int bytes, const void* from, Int from_step, \
                                                void* to, Int to_step, cudaStream_t stream) {      \
    return transfer(1, n, bytes, from, from_step, to, to_step, stream, false);                     \
  }                                                                                                \
  cublasStatus_t cublas##Way##Matrix##SIZE(Int rows, Int columns, Int bytes, const void* from,     \
                                           Int from_lead, void* to, Int to_lead) {                 \
    return transfer(rows, columns, bytes, from, from_lead, to, to_lead, nullptr, true);            \
  }                                                                                                \
  cublasStatus_t cublas##Way##MatrixAsync##SIZE(Int rows, Int columns, Int bytes,                  \
                                                const void* from, Int from_lead, void* to,         \
                                                Int to_lead, cudaStream_t stream) {                \
    return transfer(rows, columns, bytes, from, from_lead, to, to_lead, stream, false);            \
  }

extern "C" {
BOTH_SIZES(TRANSFERS, Set)
BOTH_SIZES(TRANSFERS, Get)
}
