// cudaDeviceProp, whose layout is another in each version, from the attributes.
#include <cuda.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "common/attributes.h"
#include "config/gpu.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

constexpr u32 kInt = sizeof(int);
constexpr u32 kSize = sizeof(size_t);

struct Member {
  int attribute;
  u32 bytes = kInt;
  int first_version = 11;
  int last_version = 13;
};

// The members that follow totalGlobalMem, in order. Those up to it are the same in every version.
constexpr Member kMembers[] = {
    {cudaDevAttrMaxSharedMemoryPerBlock, kSize},
    {cudaDevAttrMaxRegistersPerBlock},
    {cudaDevAttrWarpSize},
    {cudaDevAttrMaxPitch, kSize},
    {cudaDevAttrMaxThreadsPerBlock},
    {cudaDevAttrMaxBlockDimX},
    {cudaDevAttrMaxBlockDimY},
    {cudaDevAttrMaxBlockDimZ},
    {cudaDevAttrMaxGridDimX},
    {cudaDevAttrMaxGridDimY},
    {cudaDevAttrMaxGridDimZ},
    {cudaDevAttrClockRate, kInt, 11, 12},
    {cudaDevAttrTotalConstantMemory, kSize},
    {cudaDevAttrComputeCapabilityMajor},
    {cudaDevAttrComputeCapabilityMinor},
    {cudaDevAttrTextureAlignment, kSize},
    {cudaDevAttrTexturePitchAlignment, kSize},
    {cudaDevAttrGpuOverlap, kInt, 11, 12},
    {cudaDevAttrMultiProcessorCount},
    {cudaDevAttrKernelExecTimeout, kInt, 11, 12},
    {cudaDevAttrIntegrated},
    {cudaDevAttrCanMapHostMemory},
    {cudaDevAttrComputeMode, kInt, 11, 12},
    {cudaDevAttrMaxTexture1DWidth},
    {cudaDevAttrMaxTexture1DMipmappedWidth},
    {cudaDevAttrMaxTexture1DLinearWidth, kInt, 11, 12},
    {cudaDevAttrMaxTexture2DWidth},
    {cudaDevAttrMaxTexture2DHeight},
    {cudaDevAttrMaxTexture2DMipmappedWidth},
    {cudaDevAttrMaxTexture2DMipmappedHeight},
    {cudaDevAttrMaxTexture2DLinearWidth},
    {cudaDevAttrMaxTexture2DLinearHeight},
    {cudaDevAttrMaxTexture2DLinearPitch},
    {cudaDevAttrMaxTexture2DGatherWidth},
    {cudaDevAttrMaxTexture2DGatherHeight},
    {cudaDevAttrMaxTexture3DWidth},
    {cudaDevAttrMaxTexture3DHeight},
    {cudaDevAttrMaxTexture3DDepth},
    {cudaDevAttrMaxTexture3DWidthAlt},
    {cudaDevAttrMaxTexture3DHeightAlt},
    {cudaDevAttrMaxTexture3DDepthAlt},
    {cudaDevAttrMaxTextureCubemapWidth},
    {cudaDevAttrMaxTexture1DLayeredWidth},
    {cudaDevAttrMaxTexture1DLayeredLayers},
    {cudaDevAttrMaxTexture2DLayeredWidth},
    {cudaDevAttrMaxTexture2DLayeredHeight},
    {cudaDevAttrMaxTexture2DLayeredLayers},
    {cudaDevAttrMaxTextureCubemapLayeredWidth},
    {cudaDevAttrMaxTextureCubemapLayeredLayers},
    {cudaDevAttrMaxSurface1DWidth},
    {cudaDevAttrMaxSurface2DWidth},
    {cudaDevAttrMaxSurface2DHeight},
    {cudaDevAttrMaxSurface3DWidth},
    {cudaDevAttrMaxSurface3DHeight},
    {cudaDevAttrMaxSurface3DDepth},
    {cudaDevAttrMaxSurface1DLayeredWidth},
    {cudaDevAttrMaxSurface1DLayeredLayers},
    {cudaDevAttrMaxSurface2DLayeredWidth},
    {cudaDevAttrMaxSurface2DLayeredHeight},
    {cudaDevAttrMaxSurface2DLayeredLayers},
    {cudaDevAttrMaxSurfaceCubemapWidth},
    {cudaDevAttrMaxSurfaceCubemapLayeredWidth},
    {cudaDevAttrMaxSurfaceCubemapLayeredLayers},
    {cudaDevAttrSurfaceAlignment, kSize},
    {cudaDevAttrConcurrentKernels},
    {cudaDevAttrEccEnabled},
    {cudaDevAttrPciBusId},
    {cudaDevAttrPciDeviceId},
    {cudaDevAttrPciDomainId},
    {cudaDevAttrTccDriver},
    {cudaDevAttrAsyncEngineCount},
    {cudaDevAttrUnifiedAddressing},
    {cudaDevAttrMemoryClockRate, kInt, 11, 12},
    {cudaDevAttrGlobalMemoryBusWidth},
    {cudaDevAttrL2CacheSize},
    {cudaDevAttrMaxPersistingL2CacheSize},
    {cudaDevAttrMaxThreadsPerMultiProcessor},
    {cudaDevAttrStreamPrioritiesSupported},
    {cudaDevAttrGlobalL1CacheSupported},
    {cudaDevAttrLocalL1CacheSupported},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, kSize},
    {cudaDevAttrMaxRegistersPerMultiprocessor},
    {cudaDevAttrManagedMemory},
    {cudaDevAttrIsMultiGpuBoard},
    {cudaDevAttrMultiGpuBoardGroupID},
    {cudaDevAttrHostNativeAtomicSupported},
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, kInt, 11, 12},
    {cudaDevAttrPageableMemoryAccess},
    {cudaDevAttrConcurrentManagedAccess},
    {cudaDevAttrComputePreemptionSupported},
    {cudaDevAttrCanUseHostPointerForRegisteredMem},
    {cudaDevAttrCooperativeLaunch},
    {CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH, kInt, 11, 12},
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, kSize},
    {cudaDevAttrPageableMemoryAccessUsesHostPageTables},
    {cudaDevAttrDirectManagedMemAccessFromHost},
    {cudaDevAttrMaxBlocksPerMultiprocessor},
    {cudaDevAttrMaxAccessPolicyWindowSize},
    {cudaDevAttrReservedSharedMemoryPerBlock, kSize},
    {cudaDevAttrHostRegisterSupported, kInt, 12, 13},
    {cudaDevAttrSparseCudaArraySupported, kInt, 12, 13},
    {cudaDevAttrHostRegisterReadOnlySupported, kInt, 12, 13},
    {cudaDevAttrTimelineSemaphoreInteropSupported, kInt, 12, 13},
    {cudaDevAttrMemoryPoolsSupported, kInt, 12, 13},
    {cudaDevAttrGPUDirectRDMASupported, kInt, 12, 13},
    {cudaDevAttrGPUDirectRDMAFlushWritesOptions, kInt, 12, 13},
    {cudaDevAttrGPUDirectRDMAWritesOrdering, kInt, 12, 13},
    {cudaDevAttrMemoryPoolSupportedHandleTypes, kInt, 12, 13},
    {cudaDevAttrDeferredMappingCudaArraySupported, kInt, 12, 13},
    {cudaDevAttrIpcEventSupport, kInt, 12, 13},
    {cudaDevAttrClusterLaunch, kInt, 12, 13},
    {CU_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS, kInt, 12, 13},
    {cudaDevAttrNumaConfig, kInt, 13, 13},
    {cudaDevAttrNumaId, kInt, 13, 13},
    {cudaDevAttrMpsEnabled, kInt, 13, 13},
    {cudaDevAttrHostNumaId, kInt, 13, 13},
    {cudaDevAttrGpuPciDeviceId, kInt, 13, 13},
    {cudaDevAttrGpuPciSubsystemId, kInt, 13, 13},
    {cudaDevAttrHostNumaMultinodeIpcSupported, kInt, 13, 13},
};

// Calls `action(member, offset)` for those of one version.
template <class Action>
void for_each_member(int version, Action action) {
  u32 offset = offsetof(cudaDeviceProp, sharedMemPerBlock);
  for (const Member& member : kMembers) {
    if (version < member.first_version || version > member.last_version) continue;
    offset = round_up(offset, member.bytes);
    action(member, offset);
    offset += member.bytes;
  }
}

cudaError_t get_properties(void* properties, int index, int version, size_t bytes) {
  return call([=](Call& call) {
    require(properties != nullptr);
    const device::Device& device = call.system.device(index);
    cudaDeviceProp start{.uuid = uuid_of(device),
                         .totalGlobalMem = device.config()[gpu::kDramSize].count};
    device.config()[gpu::kName].copy(start.name, sizeof start.name - 1);
    std::memset(properties, 0, bytes);
    std::memcpy(properties, &start, offsetof(cudaDeviceProp, sharedMemPerBlock));
    for_each_member(version, [&](const Member& member, u32 offset) {
      const s64 value = attribute_of(device, member.attribute);
      std::memcpy(static_cast<std::byte*>(properties) + offset, &value, member.bytes);
    });
  });
}

// The first that has the compute capability asked for, else the first with the highest.
cudaError_t choose_device(int* index, const void* wanted, int version) {
  return call([=](Call& call) {
    require(wanted != nullptr);
    int architecture = 0;
    for_each_member(version, [&](const Member& member, u32 offset) {
      const int* value = static_cast<const int*>(wanted) + offset / kInt;
      if (member.attribute == cudaDevAttrComputeCapabilityMajor)
        architecture = value[0] * 10 + value[1];
    });
    const auto merit = [&](int candidate) {
      return std::min<int>(gpu::architecture(call.system.device(candidate).config()), architecture);
    };
    int& best = output(index) = 0;
    for (int i = 1; i < static_cast<int>(call.system.device_count()); ++i)
      best = merit(i) > merit(best) ? i : best;
  });
}

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim::cudart;

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int index) {
  return call(
      [=](Call& call) { output(value) = attribute_of(call.system.device(index), attribute); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int index) {
  return get_properties(properties, index, 13, sizeof *properties);
}

extern "C" cudaError_t cudaGetDeviceProperties_cuda12(void* properties, int index) {
  return get_properties(properties, index, 12, 1032);
}

extern "C" cudaError_t cudaGetDeviceProperties_cuda11(void* properties, int index) {
  return get_properties(properties, index, 11, 728);
}

cudaError_t cudaChooseDevice(int* index, const cudaDeviceProp* wanted) {
  return choose_device(index, wanted, 13);
}

extern "C" cudaError_t cudaChooseDevice_cuda12(int* index, const void* wanted) {
  return choose_device(index, wanted, 12);
}
