// cuDNN's handle, its version, and the names of statuses.
#include "dnn/handle.h"

using namespace warpsim::standins;
using namespace warpsim::standins::dnn;

#define STATUS(name)        \
  case CUDNN_STATUS_##name: \
    return "CUDNN_STATUS_" #name

extern "C" {

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return call([=] {
    Gpu::current();
    cudnnHandle_t& place = given(handle);
    place = new cudnnContext;
  });
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  return call([=] { delete handle; });
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return call([=] { given(handle).stream = stream; });
}

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t* stream) {
  return call([=] { given(stream) = given(handle).stream; });
}

size_t cudnnGetVersion() { return CUDNN_VERSION; }
size_t cudnnGetCudartVersion() { return CUDA_VERSION; }
size_t cudnnGetMaxDeviceVersion() { return CUDNN_MAX_DEVICE_VERSION; }

cudnnStatus_t cudnnGetProperty(libraryPropertyType type, int* value) {
  return call([=] {
    require(static_cast<unsigned>(type) <= PATCH_LEVEL, CUDNN_STATUS_INVALID_VALUE);
    given(value) = std::array{CUDNN_MAJOR, CUDNN_MINOR, CUDNN_PATCHLEVEL}[type];
  });
}

const char* cudnnGetErrorString(cudnnStatus_t status) {
  switch (status) {
    STATUS(SUCCESS);
    STATUS(NOT_INITIALIZED);
    STATUS(BAD_PARAM);
    STATUS(INVALID_VALUE);
    STATUS(BAD_PARAM_NULL_POINTER);
    STATUS(BAD_PARAM_NOT_FINALIZED);
    STATUS(BAD_PARAM_ATTRIBUTE_TYPE);
    STATUS(NOT_SUPPORTED);
    STATUS(INTERNAL_ERROR);
    STATUS(INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED);
    STATUS(EXECUTION_FAILED);
    default:
      return "CUDNN_UNKNOWN_STATUS";
  }
}

// What there is to say has been printed.
void cudnnGetLastErrorString(char* message, size_t size) {
  if (message != nullptr && size != 0) message[0] = '\0';
}

}  // extern "C"
