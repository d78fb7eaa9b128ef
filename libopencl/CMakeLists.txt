find_path(OPENCL_HEADERS CL/cl_icd.h REQUIRED)

# The wrapper copies itself to other machines, so it needs nothing but the C library.
add_library(opencl_sources OBJECT wrapper/sources.cpp)
add_executable(nvopencl_wrapper wrapper/main.cpp wrapper/nvidia.cpp wrapper/remote.cpp)
set_target_properties(nvopencl_wrapper PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${WARPSIM_ROOT}/bin")
target_link_libraries(nvopencl_wrapper PRIVATE opencl_sources ${CMAKE_DL_LIBS})
target_link_options(nvopencl_wrapper PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)

set(prelude "")
foreach(part IN ITEMS common work_items arithmetic conversions atomics images)
  file(READ "prelude/${part}.cl" text)
  string(APPEND prelude "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "prelude/${part}.cl")
endforeach()
configure_file(compiler/prelude.cpp.in prelude.cpp @ONLY)

# One library is both a driver for an ICD loader and a stand-in for the loader itself.
file(GLOB opencl_library_sources CONFIGURE_DEPENDS compiler/*.cpp platform/*.cpp)
add_library(OpenCL SHARED ${opencl_library_sources} "${CMAKE_CURRENT_BINARY_DIR}/prelude.cpp")
set_target_properties(OpenCL PROPERTIES SOVERSION 1)
target_include_directories(OpenCL PRIVATE .)
target_include_directories(OpenCL SYSTEM PRIVATE "${OPENCL_HEADERS}")
target_compile_definitions(OpenCL PRIVATE CL_TARGET_OPENCL_VERSION=300)
foreach(version IN ITEMS 1_0 1_1 1_2 2_0 2_1 2_2)
  target_compile_definitions(OpenCL PRIVATE CL_USE_DEPRECATED_OPENCL_${version}_APIS)
endforeach()
target_precompile_headers(OpenCL PRIVATE ../src/base/precompiled.h platform/queue.h)
compile_by_folder(OpenCL)
# Its calls cost little beside the kernels and copies that they start.
target_compile_options(OpenCL PRIVATE -O0)
target_link_libraries(OpenCL PRIVATE warpsim_core opencl_sources)
target_link_options(OpenCL PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-Bsymbolic-functions,-z,defs,-z,nodelete")
add_dependencies(OpenCL nvopencl_wrapper)
