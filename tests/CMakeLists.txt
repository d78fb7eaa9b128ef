find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_custom_target(tests)

# test_programs(TARGET SOURCES ...) is cuda_programs, for `make test`.
function(test_programs target)
  cuda_programs(${target} PLAIN_HOST_CODE ${ARGN})
  add_dependencies(tests ${target})
endfunction()

set(flags --extended-lambda -w -Xlinker --as-needed -lcuda)
file(GLOB programs CONFIGURE_DEPENDS programs/ptx/*.cu)
test_programs(ptx_programs SOURCES ${programs} FLAGS "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]" ${flags})
file(GLOB programs CONFIGURE_DEPENDS programs/api/*.cu)
test_programs(api_programs SOURCES ${programs} FLAGS -arch=sm_90 ${flags})

# Programs, unlike the libraries; the precompiled header must agree.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
add_library(test_support OBJECT support/random_program.cpp support/scratch.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC warpsim_core GTest::gmock_main nlohmann_json::nlohmann_json)
target_precompile_headers(test_support PRIVATE ../src/base/precompiled.h <gmock/gmock.h>)
target_compile_definitions(test_support PUBLIC SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                           PROGRAM_FOLDER="${PROJECT_BINARY_DIR}/programs" REAL_RUNTIME="${CUDA_cudart_LIBRARY}"
                           TOOLKIT_FOLDER="${CUDAToolkit_BIN_DIR}")
# Tests spend their time in the library, so optimising them would only slow the build.
target_compile_options(test_support PUBLIC -O0)

foreach(suite IN ITEMS unit end_to_end)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  add_executable(${suite}_tests ${sources})
  target_link_libraries(${suite}_tests PRIVATE test_support)
  target_precompile_headers(${suite}_tests REUSE_FROM test_support)
  compile_by_folder(${suite}_tests)
  gtest_discover_tests(${suite}_tests TEST_FILTER -*Heavy* NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
  gtest_discover_tests(${suite}_tests TEST_FILTER *Heavy* NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 900 LABELS heavy)
endforeach()

add_dependencies(tests unit_tests end_to_end_tests workloads demo)

file(GLOB areas CONFIGURE_DEPENDS cmake/*.cmake)
foreach(area IN LISTS areas)
  include("${area}")
endforeach()
