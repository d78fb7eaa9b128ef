file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cu)
cuda_programs(workloads SOURCES ${workloads} empty_kernel.cu FLAGS -arch=sm_90)

file(GLOB more_workloads CONFIGURE_DEPENDS varied/*.cu set_aside/*.cu scaling.cu)
cuda_programs(more_workloads SOURCES ${more_workloads} FLAGS -arch=sm_90)

file(GLOB iterative CONFIGURE_DEPENDS iterative/*.cu)
cuda_programs(iterative_programs SOURCES ${iterative} FLAGS -arch=sm_90)

set(hopper "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]")
set(packages "${PROJECT_BINARY_DIR}/bench-packages")
add_custom_command(OUTPUT triton_cubins.h DEPENDS tensor/compile_triton.py tensor/triton_kernels.py VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E env "PYTHONPATH=${packages}" "TRITON_PTXAS_PATH=${CUDAToolkit_BIN_DIR}/ptxas" TRITON_DEFAULT_FP_FUSION=1
          python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/tensor/compile_triton.py" triton_cubins.h)
add_custom_target(triton_cubins DEPENDS triton_cubins.h)
cuda_programs(triton_cases SOURCES tensor/triton_cases.cu FLAGS ${hopper} "-I${CMAKE_CURRENT_BINARY_DIR}" -lcuda)
add_dependencies(triton_cases triton_cubins)
cuda_programs(standin_cases SOURCES tensor/standin_cases.cu FLAGS ${hopper} -lcublas -lcudnn)
cuda_programs(tensor_workloads SOURCES tensor/cutlass_sm80.cu tensor/cutlass_sm90.cu
  FLAGS ${hopper} --expt-relaxed-constexpr -DNDEBUG "-I${packages}/cutlass_library/source/include")
add_dependencies(tensor_workloads triton_cases standin_cases)

file(GLOB microbenchmarks CONFIGURE_DEPENDS ../calibrate/*.cu)
list(FILTER microbenchmarks EXCLUDE REGEX "/nested.cu$")
cuda_programs(microbenchmarks SOURCES ${microbenchmarks} SUFFIX _micro FLAGS ${hopper})
cuda_programs(nested_microbenchmark SOURCES ../calibrate/nested.cu SUFFIX _micro FLAGS ${hopper} -rdc=true)
add_dependencies(microbenchmarks nested_microbenchmark)

add_library(allocation_meter MODULE allocation_meter.cpp)
set_target_properties(allocation_meter PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/programs")
target_link_libraries(allocation_meter PRIVATE ${CMAKE_DL_LIBS})

add_library(repeat_launches MODULE repeat_launches.cpp)
set_target_properties(repeat_launches PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/programs")
target_include_directories(repeat_launches SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(repeat_launches PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)

cuda_programs(gemm_time SOURCES libraries/gemm_time.cu FLAGS -lcublas)

# Without a run path, so that the system's loader can give it other platforms.
foreach(source IN ITEMS opencl_speed.cpp interfaces/opencl_calls.cpp)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/programs" SKIP_BUILD_RPATH ON)
  target_include_directories(${name} SYSTEM PRIVATE "${OPENCL_HEADERS}")
  target_link_libraries(${name} PRIVATE OpenCL)
endforeach()

file(GLOB interfaces CONFIGURE_DEPENDS interfaces/*.cu)
cuda_programs(interface_programs SOURCES ${interfaces}
  FLAGS -arch=sm_90 --extended-lambda -Xlinker --as-needed -lcuda -lcublas -lcudnn -lcufft -lcurand)
add_dependencies(interface_programs opencl_calls)
