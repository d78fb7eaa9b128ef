exported_functions(cuda13 "${CUDA_cudart_LIBRARY}" "_*cuda")
api_library(cudart 13 VERSIONED FUNCTIONS ${cuda13})
# Accel-Sim's scripts name a build by this string in libcudart.so.
file(CONFIGURE OUTPUT build_name.cpp CONTENT
     "[[gnu::used]] const char kBuildName[] = \"gpgpu-sim_git-commit-warpsim_${PROJECT_VERSION}\";")
target_sources(cudart-13 PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/build_name.cpp")

# The older runtimes are stated as differences, so that their toolkits are not needed. They also
# keep the names that are newer than they are, which their programs never ask for.
set(cuda12 ${cuda13}
  cudaEventElapsedTime_v2=cudaEventElapsedTime
  cudaGetDeviceProperties=cudaGetDeviceProperties_cuda11
  cudaGetDeviceProperties_v2=cudaGetDeviceProperties_cuda12
  cudaLaunchCooperativeKernelMultiDevice
  cudaSetDoubleForDevice
  cudaSetDoubleForHost=cudaSetDoubleForDevice
  cudaThreadExit=cudaDeviceReset
  cudaThreadGetCacheConfig=cudaDeviceGetCacheConfig
  cudaThreadGetLimit=cudaDeviceGetLimit
  cudaThreadSetCacheConfig=cudaDeviceSetCacheConfig
  cudaThreadSetLimit=cudaDeviceSetLimit
  cudaThreadSynchronize=cudaDeviceSynchronize)
foreach(name IN ITEMS cudaChooseDevice cudaCreateSurfaceObject cudaCreateTextureObject cudaGetSurfaceObjectResourceDesc
                      cudaGetTextureObjectResourceDesc cudaGetTextureObjectResourceViewDesc cudaPointerGetAttributes
                      cudaRuntimeGetVersion)
  list(APPEND cuda12 ${name}=${name}_cuda12)
endforeach()
# What 13 has under these names was their _v2.
foreach(name IN ITEMS cudaGraphAddDependencies cudaGraphAddNode cudaGraphGetEdges cudaGraphNodeGetDependencies
                      cudaGraphNodeGetDependentNodes cudaGraphRemoveDependencies cudaMemAdvise)
  list(APPEND cuda12 ${name}=${name}_cuda12 ${name}_v2=${name})
endforeach()
foreach(suffix IN ITEMS "" _ptsz)
  foreach(entry IN ITEMS
      __cudaLaunchKernel=cudaLaunchKernel_cuda12
      cudaGetDriverEntryPoint=cudaGetDriverEntryPoint_cuda12
      cudaLaunchKernel=cudaLaunchKernel_cuda12
      cudaLaunchKernelExC=cudaLaunchKernelExC_cuda12
      cudaMemPrefetchAsync=cudaMemPrefetchAsync_cuda12
      cudaMemPrefetchAsync_v2=cudaMemPrefetchAsync
      cudaMemcpy3DBatchAsync=cudaMemcpy3DBatchAsync_cuda12
      cudaMemcpyBatchAsync=cudaMemcpyBatchAsync_cuda12
      cudaSignalExternalSemaphoresAsync_v2=cudaSignalExternalSemaphoresAsync
      cudaStreamGetCaptureInfo=cudaStreamGetCaptureInfo_cuda11
      cudaStreamGetCaptureInfo_v2=cudaStreamGetCaptureInfo_cuda12
      cudaStreamGetCaptureInfo_v3=cudaStreamGetCaptureInfo
      cudaStreamUpdateCaptureDependencies=cudaStreamUpdateCaptureDependencies_cuda12
      cudaStreamUpdateCaptureDependencies_v2=cudaStreamUpdateCaptureDependencies
      cudaWaitExternalSemaphoresAsync_v2=cudaWaitExternalSemaphoresAsync)
    string(REPLACE "=" "${suffix}=" entry "${entry}${suffix}")
    list(APPEND cuda12 ${entry})
  endforeach()
endforeach()
api_library(cudart 12 VERSIONED FUNCTIONS ${cuda12})

api_library(cudart 11.0 VERSIONED FUNCTIONS ${cuda12}
  __cudaRegisterSurface
  __cudaRegisterTexture
  cudaBindSurfaceToArray
  cudaBindTexture
  cudaBindTexture2D
  cudaBindTextureToArray
  cudaBindTextureToMipmappedArray
  cudaCreateTextureObject=cudaCreateTextureObject_cuda11
  cudaCreateTextureObject_v2=cudaCreateTextureObject_cuda12
  cudaFuncGetAttributes=cudaFuncGetAttributes_cuda11
  cudaGetDriverEntryPoint=cudaGetDriverEntryPoint_cuda11
  cudaGetDriverEntryPoint_ptsz=cudaGetDriverEntryPoint_cuda11_ptsz
  cudaGetSurfaceReference
  cudaGetTextureAlignmentOffset
  cudaGetTextureObjectTextureDesc=cudaGetTextureObjectTextureDesc_cuda11
  cudaGetTextureObjectTextureDesc_v2=cudaGetTextureObjectTextureDesc
  cudaGetTextureReference
  cudaGraphExecUpdate=cudaGraphExecUpdate_cuda11
  cudaGraphInstantiate=cudaGraphInstantiate_cuda11
  cudaLaunchKernel=cudaLaunchKernel_cuda11
  cudaLaunchKernel_ptsz=cudaLaunchKernel_cuda11_ptsz
  cudaLaunchKernelExC=cudaLaunchKernelExC_cuda11
  cudaLaunchKernelExC_ptsz=cudaLaunchKernelExC_cuda11_ptsz
  cudaProfilerInitialize
  cudaRuntimeGetVersion=cudaRuntimeGetVersion_cuda11
  cudaUnbindTexture)
