# Our stand-ins for NVIDIA's closed libraries. They need only a driver, the simulator's or NVIDIA's, so
# they lie in lib/standins, which can be put on the path by itself. lib/ has links to them.
set(folder "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/standins")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${folder}")
file(MAKE_DIRECTORY "${folder}")

function(link_from_lib name file)
  file(CREATE_LINK "standins/${file}" "${folder}/../${name}" SYMBOLIC)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS common/*.cpp gemm/*.cpp tensor/*.cpp)
add_library(warpsim-standins SHARED ${sources} ../src/base/disk_cache.cpp ../src/base/log.cpp ../src/base/system.cpp)
target_include_directories(warpsim-standins PRIVATE . ../src)
target_include_directories(warpsim-standins SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_precompile_headers(warpsim-standins PRIVATE common/precompiled.h)
target_link_libraries(warpsim-standins PRIVATE cuda-1 fmt::fmt ${CMAKE_DL_LIBS})
# The kernels take the time. A caller may pass any number as an enum, and must get an error for it.
target_compile_options(warpsim-standins PRIVATE ${idle_optimisation} -fno-strict-enums -fno-sanitize=enum -Wno-deprecated-declarations)
link_from_lib(libwarpsim-standins.so libwarpsim-standins.so)

# What computes a product on the host, for a simulator that does not time it.
find_path(dnnl_headers oneapi/dnnl/dnnl.h NO_CACHE REQUIRED)
find_library(dnnl dnnl NO_CACHE REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS host/*.cpp)
add_library(warpsim-host MODULE ${sources})
target_include_directories(warpsim-host PRIVATE . ../src)
target_include_directories(warpsim-host SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} "${dnnl_headers}")
target_compile_options(warpsim-host PRIVATE ${hot_optimisation} -fvisibility=hidden)
target_link_libraries(warpsim-host PRIVATE "${dnnl}" gomp)
target_link_options(warpsim-host PRIVATE LINKER:-z,defs,-z,nodelete)
add_dependencies(warpsim-standins warpsim-host)

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" kernels/*)
add_custom_command(OUTPUT kernels.stamp DEPENDS ${kernels} VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${folder}/kernels"
  COMMAND "${CMAKE_COMMAND}" -E copy_directory "${CMAKE_CURRENT_SOURCE_DIR}/kernels" "${folder}/kernels"
  COMMAND "${CMAKE_COMMAND}" -E touch kernels.stamp)
add_custom_target(standin_kernels DEPENDS kernels.stamp)
add_dependencies(warpsim-standins standin_kernels)

# standin(NAME SOURCES folder... SOVERSIONS number... [FUNCTIONS name=function...] [IN_CUDA12 name=function...])
#
# Replaces libNAME, if the toolkit has it. The first soversion is CUDA 13's, and a second CUDA 12's.
function(standin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;SOVERSIONS;FUNCTIONS;IN_CUDA12")
  find_path(header ${name}.h HINTS ${CUDAToolkit_INCLUDE_DIRS} NO_CACHE)
  find_library(real ${name} HINTS "${CUDAToolkit_LIBRARY_DIR}" NO_CACHE)
  if(NOT header OR NOT real)
    message(WARNING "Programs that use lib${name} will not run, since its header or the library itself is not installed.")
    return()
  endif()
  target_include_directories(warpsim-standins SYSTEM PRIVATE "${header}")
  list(TRANSFORM arg_SOURCES APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  target_sources(warpsim-standins PRIVATE ${sources})
  exported_functions(functions "${real}" "${name}")
  list(APPEND functions ${arg_FUNCTIONS})
  list(GET arg_SOVERSIONS 0 newest)
  link_from_lib(lib${name}.so lib${name}.so.${newest})
  foreach(soversion IN LISTS arg_SOVERSIONS)
    api_library(${name} ${soversion} VERSIONED OWNER warpsim-standins FUNCTIONS ${functions})
    link_from_lib(lib${name}.so.${soversion} lib${name}.so.${soversion})
    list(APPEND functions ${arg_IN_CUDA12})
  endforeach()
endfunction()

standin(cublas SOURCES blas SOVERSIONS 13 12
  IN_CUDA12 cublasGetVersion_v2=cublasGetVersion_v2_cuda12 cublasGetProperty=cublasGetProperty_cuda12
            cublasGetCudartVersion=cublasGetCudartVersion_cuda12)
standin(cublasLt SOURCES lt SOVERSIONS 13 12
  FUNCTIONS cublasLtGetStatusName=cublasGetStatusName cublasLtGetStatusString=cublasGetStatusString
            cublasLtGetProperty=cublasGetProperty cublasLtGetCudartVersion=cublasGetCudartVersion
  IN_CUDA12 cublasLtGetVersion=cublasLtGetVersion_cuda12 cublasLtGetProperty=cublasGetProperty_cuda12
            cublasLtGetCudartVersion=cublasGetCudartVersion_cuda12)

standin(cudnn SOURCES dnn SOVERSIONS 9)
standin(curand SOURCES rand SOVERSIONS 10)
standin(cufft SOURCES fft SOVERSIONS 12 11
  IN_CUDA12 cufftGetVersion=cufftGetVersion_cuda12 cufftGetProperty=cufftGetProperty_cuda12)

compile_by_folder(warpsim-standins)
add_entries(warpsim-standins)
