cmake_minimum_required(VERSION 3.22)
project(warpsim VERSION 0.1.0 LANGUAGES CXX)

option(WARPSIM_WERROR "Treat compiler warnings as errors" OFF)
option(WARPSIM_UNOPTIMISED "Compile everything with -O0" OFF)
set(WARPSIM_SANITIZERS "" CACHE STRING "For -fsanitize, such as address,undefined")
set(WARPSIM_PLAIN_BUILD "" CACHE PATH "A finished build without sanitizers, from which some objects are taken")
set(WARPSIM_PLAIN_FOLDERS "" CACHE STRING "The folders of src/ whose objects those are, such as isa|lower")
set(WARPSIM_ROOT "${PROJECT_SOURCE_DIR}" CACHE PATH "Where lib/ and bin/ go; it must hold configs/")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${WARPSIM_ROOT}/lib")
# With an RPATH, unlike a RUNPATH, the loader also searches the program's own. So a conda environment
# gets its own libstdc++, and not the older one of the system that our libraries would load first.
add_link_options(LINKER:--disable-new-dtags)

find_package(BISON 3.7 REQUIRED)
find_package(FLEX REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
find_package(CUDAToolkit 13 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(BINARY_FORMATS REQUIRED IMPORTED_TARGET libelf liblz4 libzstd)

# What runs for each simulated instruction needs vectorising, and what runs once needs little.
set(hot_optimisation -O3)
set(usual_optimisation -O2)
set(cold_optimisation -O1)
set(idle_optimisation -Og)
if(WARPSIM_SANITIZERS OR WARPSIM_UNOPTIMISED)
  # Optimising instrumented code would take longer than running its tests does.
  foreach(level IN ITEMS hot usual cold idle)
    set(${level}_optimisation -O0)
  endforeach()
endif()

add_compile_options(${usual_optimisation} -Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition)
# Results must be the same on every back end: no contraction, and registers are viewed as any type.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-march=x86-64-v2)
endif()
if(WARPSIM_WERROR)
  add_compile_options(-Werror)
endif()
if(WARPSIM_SANITIZERS)
  add_compile_options(-g1 -fsanitize=${WARPSIM_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${WARPSIM_SANITIZERS})
  # A check at every use of a pointer doubles the time to compile, and a bad pointer is found anyway.
  add_compile_options(-fno-sanitize=null,alignment,vptr,pointer-overflow --param=asan-instrumentation-with-call-threshold=0)
endif()

add_subdirectory(src)
add_subdirectory(libcuda)
add_subdirectory(libopencl)
add_subdirectory(packaging)

enable_testing()
include(cmake/CudaPrograms.cmake)
cuda_programs(demo SOURCES examples/transpose_demo.cu FLAGS -arch=sm_90)
add_subdirectory(bench EXCLUDE_FROM_ALL)
add_subdirectory(tests EXCLUDE_FROM_ALL)
