#include "common/attributes.h"

#include <cuda.h>

#include <algorithm>
#include <cmath>

#include "config/gpu.h"
#include "timing/sm/program.h"

namespace warpsim::cuda {
namespace {

// What an H100 reports, where neither the config nor the model has a say.
constexpr std::pair<int, int> kFixed[] = {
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
    {CU_DEVICE_ATTRIBUTE_CAN_TEX2D_GATHER, 1},
    {CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS_V1, 0},
    {CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1, 0},
    {CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V1, 0},
    {CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH, 1},
    {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
    {CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 1},
    {CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_WIN32_HANDLE_SUPPORTED, 0},
    {CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_WIN32_KMT_HANDLE_SUPPORTED, 0},
    {CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED, 1},
    {CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS, 1},
    {CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR, 1},
    {CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, 1},
    {CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_FABRIC_SUPPORTED, 1},
    {CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED, 0},
    {CU_DEVICE_ATTRIBUTE_MEM_DECOMPRESS_ALGORITHM_MASK, 0},
    {CU_DEVICE_ATTRIBUTE_MEM_DECOMPRESS_MAXIMUM_LENGTH, 0},
    {CU_DEVICE_ATTRIBUTE_HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
    {CU_DEVICE_ATTRIBUTE_HOST_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
    {CU_DEVICE_ATTRIBUTE_HOST_ALLOC_DMA_BUF_SUPPORTED, 0},
};

std::optional<u64> from_config(const device::Device& device, int attribute) {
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
    case CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED:
      return architecture >= 80 ? 1 : 0;
    case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS:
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

int attribute_of(const device::Device& device, int attribute) {
  if (const std::optional<u64> value = from_config(device, attribute))
    return static_cast<int>(*value);
  const auto* fixed = std::ranges::find(kFixed, attribute, &std::pair<int, int>::first);
  require(fixed != std::end(kFixed));
  return fixed->second;
}

u64 limit_of(const device::Context& context, cudaLimit limit) {
  constexpr int kSharedMemoryLimit = 7;  // only the driver has a name for it
  const device::Device& device = context.device;
  if (static_cast<int>(limit) == kSharedMemoryLimit)
    return gpu::most_shared_per_block(device.config());
  switch (limit) {
    case cudaLimitStackSize:
      return context.stack_bytes;
    case cudaLimitPrintfFifoSize:
      return context.printf_bytes;
    case cudaLimitMallocHeapSize:
      return context.heap.size();
    case cudaLimitDevRuntimePendingLaunchCount:
      return context.launch_pool.limit;
    case cudaLimitMaxL2FetchGranularity:
      return context.l2_fetch_bytes;
    case cudaLimitPersistingL2CacheSize:
      return context.persisting_bytes();
    default:
      throw Refusal{limit == cudaLimitDevRuntimeSyncDepth ? cudaErrorUnsupportedLimit
                                                          : cudaErrorInvalidValue};
  }
}

cudaUUID_t uuid_of(const device::Device& device) {
  cudaUUID_t uuid{};
  fmt::format("warpsim GPU {:04}", device.index()).copy(uuid.bytes, sizeof uuid.bytes);
  return uuid;
}

std::string pci_bus_id_of(const device::Device& device) {
  return fmt::format("0000:{:02X}:00.0", attribute_of(device, cudaDevAttrPciBusId));
}

}  // namespace warpsim::cuda
