// cuBLAS's handle and its settings, versions, and the names of statuses.
#include "blas/handle.h"

#include <cublasLt.h>

using namespace warpsim::standins;
using namespace warpsim::standins::blas;

namespace {

constexpr int kVersion = CUBLAS_VER_MAJOR * 10000 + CUBLAS_VER_MINOR * 100 + CUBLAS_VER_PATCH;
constexpr int kVersionOfCuda12 = 120901;

struct StatusText {
  cublasStatus_t status;
  const char* name;
  const char* meaning;
};

#define STATUS(name, meaning) \
  { CUBLAS_STATUS_##name, "CUBLAS_STATUS_" #name, meaning }
constexpr StatusText kStatuses[] = {STATUS(SUCCESS, "success"),
                                    STATUS(NOT_INITIALIZED, "the library was not initialized"),
                                    STATUS(ALLOC_FAILED, "memory could not be allocated"),
                                    STATUS(INVALID_VALUE, "an argument is invalid"),
                                    STATUS(ARCH_MISMATCH, "the GPU lacks a feature"),
                                    STATUS(MAPPING_ERROR, "GPU memory could not be reached"),
                                    STATUS(EXECUTION_FAILED, "a kernel could not be launched"),
                                    STATUS(INTERNAL_ERROR, "an internal operation failed"),
                                    STATUS(NOT_SUPPORTED, "this is not supported"),
                                    STATUS(LICENSE_ERROR, "there is no licence")};

StatusText text_of(cublasStatus_t status) {
  const StatusText* found = std::ranges::find(kStatuses, status, &StatusText::status);
  return found != std::end(kStatuses) ? *found
                                      : StatusText{status, "<unknown>", "an unknown status"};
}

cublasStatus_t give_version(int version, int* place) {
  if (place != nullptr) *place = version;
  return place != nullptr ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t give_property(int version, libraryPropertyType type, int* place) {
  const int parts[] = {version / 10000, version / 100 % 100, version % 100};
  return static_cast<unsigned>(type) < std::size(parts) ? give_version(parts[type], place)
                                                        : CUBLAS_STATUS_INVALID_VALUE;
}

template <class T>
cublasStatus_t get(cublasHandle_t handle, T cublasContext::*setting, T* place) {
  return with_handle(handle, [&](const cublasContext& context) {
    require_valid(place != nullptr);
    *place = context.*setting;
  });
}

template <class T>
cublasStatus_t set(cublasHandle_t handle, T cublasContext::*setting, T value, bool is_valid) {
  return with_handle(handle, [&](cublasContext& context) {
    require_valid(is_valid);
    context.*setting = value;
  });
}

}  // namespace

extern "C" {

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  return guarded<cublasStatus_t>(kLibrary, [=] {
    require_valid(handle != nullptr);
    Gpu::current();
    *handle = new cublasContext;
  });
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  return with_handle(handle, [](cublasContext& context) { delete &context; });
}

// A handle of cuBLAS serves cuBLASLt too, which keeps nothing in it.
cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return cublasCreate_v2(reinterpret_cast<cublasHandle_t*>(handle));
}
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  return cublasDestroy_v2(reinterpret_cast<cublasHandle_t>(handle));
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  return with_handle(handle, [=](cublasContext& context) {
    context.stream = stream;
    context.workspace = cublasContext::default_workspace();
  });
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, size_t bytes) {
  const Workspace given{workspace, workspace == nullptr ? 0 : static_cast<Index>(bytes)};
  return set(handle, &cublasContext::workspace, given, true);
}

cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode) {
  return set(handle, &cublasContext::pointer_mode, mode,
             static_cast<unsigned>(mode) <= CUBLAS_POINTER_MODE_DEVICE);
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
  return set(handle, &cublasContext::atomics_mode, mode,
             static_cast<unsigned>(mode) <= CUBLAS_ATOMICS_ALLOWED);
}

// Emulation is only ever allowed, and partial sums always have full precision here.
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return set(handle, &cublasContext::math_mode, mode,
             static_cast<unsigned>(mode) < 32 && (mode & 7) <= CUBLAS_FP32_EMULATED_BF16X9_MATH);
}

cublasStatus_t cublasSetSmCountTarget(cublasHandle_t handle, int count) {
  return set(handle, &cublasContext::sm_target, count, count >= 0);
}

cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t* stream) {
  return get(handle, &cublasContext::stream, stream);
}
cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return get(handle, &cublasContext::pointer_mode, mode);
}
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode) {
  return get(handle, &cublasContext::atomics_mode, mode);
}
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return get(handle, &cublasContext::math_mode, mode);
}
cublasStatus_t cublasGetSmCountTarget(cublasHandle_t handle, int* count) {
  return get(handle, &cublasContext::sm_target, count);
}

cublasStatus_t cublasGetVersion_v2(cublasHandle_t /*handle*/, int* version) {
  return give_version(kVersion, version);
}
cublasStatus_t cublasGetVersion_v2_cuda12(cublasHandle_t /*handle*/, int* version) {
  return give_version(kVersionOfCuda12, version);
}
cublasStatus_t cublasGetProperty(libraryPropertyType type, int* value) {
  return give_property(kVersion, type, value);
}
cublasStatus_t cublasGetProperty_cuda12(libraryPropertyType type, int* value) {
  return give_property(kVersionOfCuda12, type, value);
}
size_t cublasLtGetVersion() { return kVersion; }
size_t cublasLtGetVersion_cuda12() { return kVersionOfCuda12; }
size_t cublasGetCudartVersion() { return CUDA_VERSION; }
size_t cublasGetCudartVersion_cuda12() { return 12090; }

const char* cublasGetStatusName(cublasStatus_t status) { return text_of(status).name; }
const char* cublasGetStatusString(cublasStatus_t status) { return text_of(status).meaning; }

}  // extern "C"
