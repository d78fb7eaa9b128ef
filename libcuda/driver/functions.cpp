// What a program can ask and set of a kernel, and its occupancy.
#include <algorithm>

#include "common/attributes.h"
#include "driver/image.h"

namespace warpsim::driver {
namespace {

s64 field_of(const cudaFuncAttributes& all, CUfunction_attribute attribute) {
  // In the order of the driver's numbers.
  const s64 fields[] = {all.maxThreadsPerBlock,
                        static_cast<s64>(all.sharedSizeBytes),
                        static_cast<s64>(all.constSizeBytes),
                        static_cast<s64>(all.localSizeBytes),
                        all.numRegs,
                        all.ptxVersion,
                        all.binaryVersion,
                        all.cacheModeCA,
                        all.maxDynamicSharedSizeBytes,
                        all.preferredShmemCarveout,
                        all.clusterDimMustBeSet,
                        all.requiredClusterWidth,
                        all.requiredClusterHeight,
                        all.requiredClusterDepth,
                        all.nonPortableClusterSizeAllowed,
                        all.clusterSchedulingPolicyPreference};
  require(static_cast<u32>(attribute) < std::size(fields));
  return fields[attribute];
}

const Image& image_with(const void* kernel) {
  const Entry* entry = find_entry(kernel);
  require(entry != nullptr, CUDA_ERROR_INVALID_HANDLE);
  return *entry->image;
}

int of_current_device(cudaDeviceAttr attribute) { return attribute_of(Call().device(), attribute); }

}  // namespace
}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return within(home_of(function), [=] {
    cudaFuncAttributes all{};
    pass_on(cudaFuncGetAttributes(&all, function));
    output(value) = field_of(all, attribute);
    return CUDA_SUCCESS;
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return within(home_of(function), [=] {
    return cudaFuncSetAttribute(function, static_cast<cudaFuncAttribute>(attribute), value);
  });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference) {
  return within(home_of(function), [=] {
    return cudaFuncSetCacheConfig(function, static_cast<cudaFuncCache>(preference));
  });
}

SAME_AS(cuFuncSetSharedMemConfig, cudaFuncSetSharedMemConfig)

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  return within(home_of(function),
                [=] { return cudaFuncGetParamInfo(function, index, offset, bytes); });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return locked([=](Call& call) {
    const Entry* entry = find_entry(function);
    output(name) =
        (entry != nullptr ? entry->name : find_kernel(call, function).kernel->symbol).c_str();
  });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return locked([=](Call&) { output(module) = as<CUmodule>(image_with(function).handle); });
}

CUresult cuFuncLoad(CUfunction function) {
  return locked([=](Call& call) { find_kernel(call, function); });
}

// Asking loads it.
CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  return locked([=](Call& call) {
    find_kernel(call, function);
    output(state) = CU_FUNCTION_LOADING_STATE_LOADED;
  });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return locked([=](Call& call) {
    call.device();
    if (find_entry(kernel) == nullptr) find_kernel(call, kernel);
    output(function) = as<CUfunction>(kernel);
  });
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return locked([=](Call&) {
    require(image_with(kernel).is_library(), CUDA_ERROR_INVALID_HANDLE);
    output(library) = as<CUlibrary>(image_with(kernel).handle);
  });
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return cuFuncGetName(name, as<CUfunction>(kernel));
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* bytes) {
  return within(selected_device,
                [=] { return cuFuncGetParamInfo(as<CUfunction>(kernel), index, offset, bytes); });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice device) {
  return within(device_named(device),
                [=] { return cuFuncGetAttribute(value, attribute, as<CUfunction>(kernel)); });
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice device) {
  return within(device_named(device),
                [=] { return cuFuncSetAttribute(as<CUfunction>(kernel), attribute, value); });
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache preference, CUdevice device) {
  return within(device_named(device),
                [=] { return cuFuncSetCacheConfig(as<CUfunction>(kernel), preference); });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute,
                                            int value, int device) {
  return as_runtime([=] {
    return cuKernelSetAttribute(static_cast<CUfunction_attribute>(attribute), value, kernel,
                                device);
  });
}

SAME_AS(cuOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyMaxActiveBlocksPerMultiprocessor)
SAME_AS(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
        cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
SAME_AS(cuOccupancyAvailableDynamicSMemPerBlock, cudaOccupancyAvailableDynamicSMemPerBlock)

// The largest block of those that put the most threads on an SM.
CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction function,
                                                   CUoccupancyB2DSize shared_for, size_t shared,
                                                   int limit, unsigned flags) {
  return guarded([=] {
    require(grid != nullptr && block != nullptr && limit >= 0);
    int largest = 0;
    pass_on(cuFuncGetAttribute(&largest, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    if (limit != 0) largest = std::min(largest, limit);
    const int warp = of_current_device(cudaDevAttrWarpSize);
    int best_blocks = 0;
    int best_threads = 0;
    for (int threads = largest; threads > 0; threads = round_up(threads, warp) - warp) {
      int blocks = 0;
      pass_on(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
          &blocks, function, threads, shared_for == nullptr ? shared : shared_for(threads), flags));
      if (blocks * threads <= best_blocks * best_threads) continue;
      best_blocks = blocks;
      best_threads = threads;
    }
    *grid = best_blocks * of_current_device(cudaDevAttrMultiProcessorCount);
    *block = best_threads;
  });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction function,
                                          CUoccupancyB2DSize shared_for, size_t shared, int limit) {
  return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_for, shared, limit,
                                                   0);
}
