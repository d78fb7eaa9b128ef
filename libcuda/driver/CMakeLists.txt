file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(warpsim-cuda PRIVATE ${sources})
target_include_directories(warpsim-cuda PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

find_path(headers cuda.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
rows_from("${headers}/cuda.h" "(CUDA_SUCCESS|CUDA_ERROR_[A-Z_]+) *= [0-9]" "{\\1, \"\\1\"}," driver_errors.inc)
rows_from("${headers}/cudaTypedefs.h" "PFN_(cu[A-Za-z0-9]+)_v([0-9]+)\\)" "{\"\\1\", \\2}," driver_versions.inc)

exported_functions(functions "${CUDA_cuda_driver_LIBRARY}" "cu")

# Old names whose parameters are those of the new ones.
foreach(name IN ITEMS
    cuCtxCreate cuCtxDestroy cuCtxPopCurrent cuCtxPushCurrent cuDeviceGetUuid cuDevicePrimaryCtxRelease
    cuDevicePrimaryCtxReset cuDevicePrimaryCtxSetFlags cuEventDestroy cuEventElapsedTime cuLinkAddData
    cuLinkAddFile cuLinkCreate cuIpcOpenMemHandle cuMemHostRegister cuStreamDestroy)
  list(APPEND functions ${name}=${name}_v2)
endforeach()
foreach(name IN ITEMS cuStreamBatchMemOp cuStreamWaitValue32 cuStreamWaitValue64 cuStreamWriteValue32
                      cuStreamWriteValue64)
  list(APPEND functions ${name}=${name}_v2 ${name}_ptsz=${name}_v2_ptsz)
endforeach()

# Old names with parameters of their own. Macros of cuda.h hide them, so the sources add _v1.
foreach(name IN ITEMS
    cuDeviceTotalMem cuGetProcAddress cuGraphAddDependencies cuGraphAddKernelNode cuGraphAddNode
    cuGraphExecKernelNodeSetParams cuGraphExecUpdate cuGraphGetEdges cuGraphKernelNodeGetParams
    cuGraphKernelNodeSetParams cuGraphNodeGetDependencies cuGraphNodeGetDependentNodes
    cuGraphRemoveDependencies cuMemAdvise cuMemGetInfo)
  list(APPEND functions ${name}=${name}_v1)
endforeach()
foreach(name IN ITEMS cuMemcpy3DBatchAsync cuMemcpyBatchAsync cuMemPrefetchAsync cuStreamBeginCapture
                      cuStreamGetCaptureInfo cuStreamUpdateCaptureDependencies)
  list(APPEND functions ${name}=${name}_v1 ${name}_ptsz=${name}_v1_ptsz)
endforeach()

api_library(cuda 1 FUNCTIONS ${functions} cuGraphInstantiate=cuGraphInstantiate_v2)
