# The same programs as other people would build them.
test_programs(debug_programs SOURCES programs/ptx/control.cu programs/ptx/spaces.cu SUFFIX _debug
              FLAGS -arch=sm_90 -G ${flags})
test_programs(lined_programs SOURCES programs/ptx/faults.cu SUFFIX _lineinfo FLAGS -arch=sm_90 -lineinfo ${flags})
test_programs(default_programs SOURCES programs/api/report.cu SUFFIX _default
              FLAGS --compress-mode=speed --default-stream per-thread)
test_programs(programs_without_ptx SOURCES programs/api/report.cu SUFFIX _no_ptx
              FLAGS -gencode arch=compute_90,code=sm_90)
test_programs(programs_with_rpath SOURCES programs/api/report.cu SUFFIX _rpath
              FLAGS -arch=sm_90 -Xlinker --disable-new-dtags,-rpath,${CUDAToolkit_LIBRARY_DIR})

# With nvcc's default, the static runtime.
set(builds "${CMAKE_CURRENT_SOURCE_DIR}/programs/builds")
function(static_runtime_build name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS;DEPENDS")
  list(TRANSFORM arg_SOURCES PREPEND "${builds}/")
  add_custom_command(
    OUTPUT "${PROJECT_BINARY_DIR}/programs/${name}"
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" ${arg_SOURCES} ${arg_FLAGS} -o ${name}
    DEPENDS ${arg_SOURCES} ${arg_DEPENDS} "${builds}/square.h" "${builds}/separate.h"
    WORKING_DIRECTORY "${PROJECT_BINARY_DIR}/programs"
    COMMENT "Building CUDA program ${name}"
    VERBATIM)
  add_custom_target(static_${name} DEPENDS "${PROJECT_BINARY_DIR}/programs/${name}")
  add_dependencies(tests static_${name})
endfunction()

static_runtime_build(separate SOURCES separate_main.cu separate_other.cu FLAGS -arch=sm_90 -rdc=true)
static_runtime_build(libplugin.so SOURCES plugin.cu FLAGS -arch=sm_90 -shared -Xcompiler -fPIC)
static_runtime_build(host_static SOURCES host.cu DEPENDS static_libplugin.so
  FLAGS -gencode arch=compute_90,code=sm_90 -lineinfo --default-stream per-thread -Xcompiler -no-pie
        -L. -Xlinker --no-as-needed,-lplugin,-rpath,.)
