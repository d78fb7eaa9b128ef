find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

set(flags --extended-lambda -w)
file(GLOB programs CONFIGURE_DEPENDS programs/*.cu)
cuda_programs(test_programs SOURCES ${programs} FLAGS -arch=sm_90 ${flags})
# The same programs as other people would build them.
cuda_programs(debug_programs SOURCES programs/control.cu programs/spaces.cu SUFFIX _debug FLAGS -arch=sm_90 -G ${flags})
cuda_programs(lined_programs SOURCES programs/faults.cu SUFFIX _lineinfo FLAGS -arch=sm_90 -lineinfo ${flags})
cuda_programs(default_programs SOURCES programs/report.cu SUFFIX _default
              FLAGS --compress-mode=speed --default-stream per-thread)
cuda_programs(programs_without_ptx SOURCES programs/report.cu SUFFIX _no_ptx FLAGS -gencode arch=compute_90,code=sm_90)
cuda_programs(programs_with_rpath SOURCES programs/report.cu SUFFIX _rpath
              FLAGS -arch=sm_90 -Xlinker --disable-new-dtags,-rpath,${CUDAToolkit_LIBRARY_DIR})

# Programs, unlike the libraries; the precompiled header must agree.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
add_library(test_support OBJECT support/scratch.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC warpsim_core GTest::gmock_main nlohmann_json::nlohmann_json)
target_precompile_headers(test_support PRIVATE ../src/base/precompiled.h <gmock/gmock.h>)
target_compile_definitions(test_support PUBLIC SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                           PROGRAM_FOLDER="${PROJECT_BINARY_DIR}/programs" REAL_RUNTIME="${CUDA_cudart_LIBRARY}"
                           TOOLKIT_FOLDER="${CUDAToolkit_BIN_DIR}")
# Tests spend their time in the library, so optimising them would only slow the build.
target_compile_options(test_support PUBLIC -O0)

foreach(suite IN ITEMS unit end_to_end)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  add_executable(${suite}_tests ${sources})
  target_link_libraries(${suite}_tests PRIVATE test_support)
  target_precompile_headers(${suite}_tests REUSE_FROM test_support)
  gtest_discover_tests(${suite}_tests TEST_FILTER -*Heavy* NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
endforeach()
gtest_discover_tests(end_to_end_tests TEST_FILTER *Heavy* NO_PRETTY_VALUES PROPERTIES TIMEOUT 900 LABELS heavy)

add_custom_target(tests)
add_dependencies(tests unit_tests end_to_end_tests workloads demo test_programs debug_programs lined_programs
                 default_programs programs_without_ptx programs_with_rpath)
