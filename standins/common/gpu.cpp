#include "common/gpu.h"

#include <map>
#include <mutex>

#include "common/status.h"

namespace warpsim::standins {
namespace {

Gpu describe(CUdevice device) {
  const auto attribute = [device](CUdevice_attribute which) {
    int value = 0;
    check(cuDeviceGetAttribute(&value, which, device));
    return value;
  };
  return {device,
          10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
          attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
          attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)};
}

CUdevice current_device() {
  CUdevice device = 0;
  CUcontext context = nullptr;
  if (cuCtxGetCurrent(&context) != CUDA_SUCCESS) check(cuInit(0));
  if (context != nullptr) check(cuCtxGetDevice(&device));
  unsigned version = 0;
  // After cudaDeviceReset the primary context is still current, and must be started again.
  if (context == nullptr || cuCtxGetApiVersion(context, &version) != CUDA_SUCCESS) {
    check(cuDevicePrimaryCtxRetain(&context, device));
    check(cuCtxSetCurrent(context));
  }
  return device;
}

}  // namespace

const Gpu& Gpu::current() {
  // Never destroyed: static destructors may still call the libraries.
  static auto* const known = new std::map<CUdevice, Gpu>;
  static std::mutex mutex;
  const CUdevice device = current_device();
  const std::scoped_lock lock(mutex);
  const auto found = known->find(device);
  return found != known->end() ? found->second : (*known)[device] = describe(device);
}

}  // namespace warpsim::standins
