// The first device's properties and attributes, but for those that identify one card.
#include "../support.h"

template <class T>
void show(const char* name, const T& value) {
  std::printf("cudaDeviceProp.%s %lld\n", name, static_cast<long long>(value));
}

template <size_t kCount>
void show(const char* name, const int (&values)[kCount]) {
  std::printf("cudaDeviceProp.%s", name);
  for (const int value : values) std::printf(" %d", value);
  std::printf("\n");
}

#define MEMBER(name) show(#name, properties.name);

int main() {
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  std::printf("name %s\n", properties.name);
  // clang-format off
  MEMBER(luidDeviceNodeMask) MEMBER(totalGlobalMem) MEMBER(sharedMemPerBlock) MEMBER(regsPerBlock)
  MEMBER(warpSize) MEMBER(memPitch) MEMBER(maxThreadsPerBlock) MEMBER(maxThreadsDim)
  MEMBER(maxGridSize) MEMBER(totalConstMem) MEMBER(major) MEMBER(minor) MEMBER(textureAlignment)
  MEMBER(texturePitchAlignment) MEMBER(multiProcessorCount) MEMBER(integrated)
  MEMBER(canMapHostMemory) MEMBER(maxTexture1D) MEMBER(maxTexture1DMipmap) MEMBER(maxTexture2D)
  MEMBER(maxTexture2DMipmap) MEMBER(maxTexture2DLinear) MEMBER(maxTexture2DGather)
  MEMBER(maxTexture3D) MEMBER(maxTexture3DAlt) MEMBER(maxTextureCubemap) MEMBER(maxTexture1DLayered)
  MEMBER(maxTexture2DLayered) MEMBER(maxTextureCubemapLayered) MEMBER(maxSurface1D)
  MEMBER(maxSurface2D) MEMBER(maxSurface3D) MEMBER(maxSurface1DLayered) MEMBER(maxSurface2DLayered)
  MEMBER(maxSurfaceCubemap) MEMBER(maxSurfaceCubemapLayered) MEMBER(surfaceAlignment)
  MEMBER(concurrentKernels) MEMBER(ECCEnabled) MEMBER(tccDriver) MEMBER(asyncEngineCount)
  MEMBER(unifiedAddressing) MEMBER(memoryBusWidth) MEMBER(l2CacheSize)
  MEMBER(persistingL2CacheMaxSize) MEMBER(maxThreadsPerMultiProcessor)
  MEMBER(streamPrioritiesSupported) MEMBER(globalL1CacheSupported) MEMBER(localL1CacheSupported)
  MEMBER(sharedMemPerMultiprocessor) MEMBER(regsPerMultiprocessor) MEMBER(managedMemory)
  MEMBER(isMultiGpuBoard) MEMBER(multiGpuBoardGroupID) MEMBER(hostNativeAtomicSupported)
  MEMBER(pageableMemoryAccess) MEMBER(concurrentManagedAccess) MEMBER(computePreemptionSupported)
  MEMBER(canUseHostPointerForRegisteredMem) MEMBER(cooperativeLaunch) MEMBER(sharedMemPerBlockOptin)
  MEMBER(pageableMemoryAccessUsesHostPageTables) MEMBER(directManagedMemAccessFromHost)
  MEMBER(maxBlocksPerMultiProcessor) MEMBER(accessPolicyMaxWindowSize)
  MEMBER(reservedSharedMemPerBlock) MEMBER(hostRegisterSupported) MEMBER(sparseCudaArraySupported)
  MEMBER(hostRegisterReadOnlySupported) MEMBER(timelineSemaphoreInteropSupported)
  MEMBER(memoryPoolsSupported) MEMBER(gpuDirectRDMASupported)
  MEMBER(gpuDirectRDMAFlushWritesOptions) MEMBER(gpuDirectRDMAWritesOrdering)
  MEMBER(memoryPoolSupportedHandleTypes) MEMBER(deferredMappingCudaArraySupported)
  MEMBER(ipcEventSupported) MEMBER(clusterLaunch) MEMBER(unifiedFunctionPointers)
  MEMBER(deviceNumaConfig) MEMBER(deviceNumaId) MEMBER(mpsEnabled) MEMBER(hostNumaId)
  MEMBER(hostNumaMultinodeIpcSupported)
      // clang-format on
      for (int number = 1; number < cudaDevAttrMax; ++number) {
    const auto attribute = static_cast<cudaDeviceAttr>(number);
    if (attribute == cudaDevAttrPciBusId || attribute == cudaDevAttrPciDeviceId ||
        attribute == cudaDevAttrPciDomainId || attribute == cudaDevAttrGpuPciDeviceId ||
        attribute == cudaDevAttrGpuPciSubsystemId) {
      continue;
    }
    int value = -7;
    const cudaError_t status = cudaDeviceGetAttribute(&value, attribute, 0);
    std::printf("attribute %d: %s %d\n", number, cudaGetErrorName(status), value);
  }
}
