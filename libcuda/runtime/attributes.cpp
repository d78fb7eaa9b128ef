#include "runtime/attributes.h"

#include <algorithm>
#include <cmath>

#include "config/gpu.h"
#include "timing/program.h"

namespace warpsim::cudart {
namespace {

// What an H100 reports, where neither the config nor the model has a say.
constexpr std::pair<cudaDeviceAttr, int> kFixed[] = {
    {cudaDevAttrMaxPitch, 2147483647},
    {cudaDevAttrTextureAlignment, 512},
    {cudaDevAttrGpuOverlap, 1},
    {cudaDevAttrKernelExecTimeout, 0},
    {cudaDevAttrIntegrated, 0},
    {cudaDevAttrCanMapHostMemory, 1},
    {cudaDevAttrComputeMode, 0},
    {cudaDevAttrMaxTexture1DWidth, 131072},
    {cudaDevAttrMaxTexture2DWidth, 131072},
    {cudaDevAttrMaxTexture2DHeight, 65536},
    {cudaDevAttrMaxTexture3DWidth, 16384},
    {cudaDevAttrMaxTexture3DHeight, 16384},
    {cudaDevAttrMaxTexture3DDepth, 16384},
    {cudaDevAttrMaxTexture2DLayeredWidth, 32768},
    {cudaDevAttrMaxTexture2DLayeredHeight, 32768},
    {cudaDevAttrMaxTexture2DLayeredLayers, 2048},
    {cudaDevAttrSurfaceAlignment, 512},
    {cudaDevAttrConcurrentKernels, 1},
    {cudaDevAttrTccDriver, 0},
    {cudaDevAttrUnifiedAddressing, 1},
    {cudaDevAttrMaxTexture1DLayeredWidth, 32768},
    {cudaDevAttrMaxTexture1DLayeredLayers, 2048},
    {cudaDevAttrMaxTexture2DGatherWidth, 32768},
    {cudaDevAttrMaxTexture2DGatherHeight, 32768},
    {cudaDevAttrMaxTexture3DWidthAlt, 8192},
    {cudaDevAttrMaxTexture3DHeightAlt, 8192},
    {cudaDevAttrMaxTexture3DDepthAlt, 32768},
    {cudaDevAttrTexturePitchAlignment, 32},
    {cudaDevAttrMaxTextureCubemapWidth, 32768},
    {cudaDevAttrMaxTextureCubemapLayeredWidth, 32768},
    {cudaDevAttrMaxTextureCubemapLayeredLayers, 2046},
    {cudaDevAttrMaxSurface1DWidth, 32768},
    {cudaDevAttrMaxSurface2DWidth, 131072},
    {cudaDevAttrMaxSurface2DHeight, 65536},
    {cudaDevAttrMaxSurface3DWidth, 16384},
    {cudaDevAttrMaxSurface3DHeight, 16384},
    {cudaDevAttrMaxSurface3DDepth, 16384},
    {cudaDevAttrMaxSurface1DLayeredWidth, 32768},
    {cudaDevAttrMaxSurface1DLayeredLayers, 2048},
    {cudaDevAttrMaxSurface2DLayeredWidth, 32768},
    {cudaDevAttrMaxSurface2DLayeredHeight, 32768},
    {cudaDevAttrMaxSurface2DLayeredLayers, 2048},
    {cudaDevAttrMaxSurfaceCubemapWidth, 32768},
    {cudaDevAttrMaxSurfaceCubemapLayeredWidth, 32768},
    {cudaDevAttrMaxSurfaceCubemapLayeredLayers, 2046},
    {cudaDevAttrMaxTexture1DLinearWidth, 268435456},
    {cudaDevAttrMaxTexture2DLinearWidth, 131072},
    {cudaDevAttrMaxTexture2DLinearHeight, 65000},
    {cudaDevAttrMaxTexture2DLinearPitch, 2097120},
    {cudaDevAttrMaxTexture2DMipmappedWidth, 32768},
    {cudaDevAttrMaxTexture2DMipmappedHeight, 32768},
    {cudaDevAttrMaxTexture1DMipmappedWidth, 32768},
    {cudaDevAttrStreamPrioritiesSupported, 1},
    {cudaDevAttrGlobalL1CacheSupported, 1},
    {cudaDevAttrLocalL1CacheSupported, 1},
    {cudaDevAttrManagedMemory, 1},
    {cudaDevAttrIsMultiGpuBoard, 0},
    {cudaDevAttrMultiGpuBoardGroupID, 0},
    {cudaDevAttrHostNativeAtomicSupported, 0},
    {cudaDevAttrPageableMemoryAccess, 0},
    {cudaDevAttrConcurrentManagedAccess, 1},
    {cudaDevAttrComputePreemptionSupported, 1},
    {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
    {cudaDevAttrCooperativeLaunch, 1},
    {cudaDevAttrCanFlushRemoteWrites, 0},
    {cudaDevAttrHostRegisterSupported, 1},
    {cudaDevAttrPageableMemoryAccessUsesHostPageTables, 0},
    {cudaDevAttrDirectManagedMemAccessFromHost, 0},
    {cudaDevAttrSparseCudaArraySupported, 1},
    {cudaDevAttrHostRegisterReadOnlySupported, 1},
    {cudaDevAttrTimelineSemaphoreInteropSupported, 1},
    {cudaDevAttrMemoryPoolsSupported, 1},
    {cudaDevAttrGPUDirectRDMASupported, 1},
    {cudaDevAttrGPUDirectRDMAFlushWritesOptions, 1},
    {cudaDevAttrGPUDirectRDMAWritesOrdering, 100},
    {cudaDevAttrMemoryPoolSupportedHandleTypes, 9},
    {cudaDevAttrDeferredMappingCudaArraySupported, 1},
    {cudaDevAttrIpcEventSupport, 1},
    {cudaDevAttrNumaConfig, 0},
    {cudaDevAttrNumaId, -1},
    {cudaDevAttrMpsEnabled, 0},
    {cudaDevAttrHostNumaId, 0},
    {cudaDevAttrD3D12CigSupported, 0},
    {cudaDevAttrVulkanCigSupported, 0},
    {cudaDevAttrHostNumaMemoryPoolsSupported, 1},
    {cudaDevAttrHostNumaMultinodeIpcSupported, 0},
    {cudaDevAttrHostMemoryPoolsSupported, 1},
    {cudaDevAttrOnlyPartialHostNativeAtomicSupported, 0},
    {cudaDevAttrPciDomainId, 0},
    {cudaDevAttrPciDeviceId, 0},
    {cudaDevAttrGpuPciDeviceId, 0},
    {cudaDevAttrGpuPciSubsystemId, 0},
};

std::optional<u64> from_config(const device::Device& device, cudaDeviceAttr attribute) {
  const config::Config& config = device.config();
  const u32 architecture = gpu::architecture(config);
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock:
      return gpu::kMostThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX:
      return gpu::kLargestBlock.x;
    case cudaDevAttrMaxBlockDimY:
      return gpu::kLargestBlock.y;
    case cudaDevAttrMaxBlockDimZ:
      return gpu::kLargestBlock.z;
    case cudaDevAttrMaxGridDimX:
      return gpu::kLargestGrid.x;
    case cudaDevAttrMaxGridDimY:
      return gpu::kLargestGrid.y;
    case cudaDevAttrMaxGridDimZ:
      return gpu::kLargestGrid.z;
    case cudaDevAttrMaxSharedMemoryPerBlock:
      return std::min(gpu::kDefaultSharedPerBlock, gpu::most_shared_per_block(config));
    case cudaDevAttrTotalConstantMemory:
      return gpu::kConstantMemory;
    case cudaDevAttrWarpSize:
      return exec::kWarpSize;
    case cudaDevAttrMaxRegistersPerBlock:
      return std::min(gpu::kMostRegistersPerBlock, config[gpu::kRegistersPerSm]);
    case cudaDevAttrClockRate:
      return std::llround(config[gpu::kSmClock] * 1000);
    case cudaDevAttrMultiProcessorCount:
      return config[gpu::kSms];
    case cudaDevAttrEccEnabled:
      return config[gpu::kEcc] ? 1 : 0;
    case cudaDevAttrMemoryClockRate:
      return std::llround(config[gpu::kDramClock] * 1000);
    case cudaDevAttrGlobalMemoryBusWidth:
      return config[gpu::kDramBusBits];
    case cudaDevAttrL2CacheSize:
      return config[gpu::kL2Size].count;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
      return config[gpu::kThreadsPerSm];
    case cudaDevAttrAsyncEngineCount:
      return config[gpu::kCopyEngines];
    case cudaDevAttrComputeCapabilityMajor:
      return architecture / 10;
    case cudaDevAttrComputeCapabilityMinor:
      return architecture % 10;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return config[gpu::kSharedPerSm].count;
    case cudaDevAttrMaxRegistersPerMultiprocessor:
      return config[gpu::kRegistersPerSm];
    case cudaDevAttrSingleToDoublePrecisionPerfRatio:
      return timing::single_to_double_ratio(config);
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
      return gpu::most_shared_per_block(config);
    case cudaDevAttrMaxBlocksPerMultiprocessor:
      return config[gpu::kBlocksPerSm];
    case cudaDevAttrMaxPersistingL2CacheSize:
      return architecture >= 80 ? config[gpu::kL2Size].count / 8 * 5 : 0;
    case cudaDevAttrMaxAccessPolicyWindowSize:
      return architecture >= 80 ? 128 * kMiB : 0;
    case cudaDevAttrReservedSharedMemoryPerBlock:
      return config[gpu::kReservedShared].count;
    case cudaDevAttrClusterLaunch:
      return architecture >= 90 ? 1 : 0;
    case cudaDevAttrMemSyncDomainCount:
      return architecture >= 90 ? 4 : 1;
    case cudaDevAttrPciBusId:
      return device.index() + 1;
    default:
      return std::nullopt;
  }
}

}  // namespace

int attribute_of(const device::Device& device, cudaDeviceAttr attribute) {
  if (const std::optional<u64> value = from_config(device, attribute))
    return static_cast<int>(*value);
  const auto* fixed = std::ranges::find(kFixed, attribute, &std::pair<cudaDeviceAttr, int>::first);
  require(fixed != std::end(kFixed));
  return fixed->second;
}

}  // namespace warpsim::cudart

using namespace warpsim::cudart;

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int index) {
  return call(
      [=](Call& call) { output(value) = attribute_of(call.system.device(index), attribute); });
}
