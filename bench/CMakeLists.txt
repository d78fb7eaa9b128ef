file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cu)
cuda_programs(workloads SOURCES ${workloads} empty_kernel.cu FLAGS -arch=sm_90)

file(GLOB more_workloads CONFIGURE_DEPENDS varied/*.cu set_aside/*.cu scaling.cu)
cuda_programs(more_workloads SOURCES ${more_workloads} FLAGS -arch=sm_90)

file(GLOB microbenchmarks CONFIGURE_DEPENDS ../calibrate/*.cu)
cuda_programs(microbenchmarks SOURCES ${microbenchmarks} SUFFIX _micro FLAGS "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]")

add_library(allocation_meter MODULE allocation_meter.cpp)
set_target_properties(allocation_meter PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/programs")
target_link_libraries(allocation_meter PRIVATE ${CMAKE_DL_LIBS})

# Without a run path, so that the system's loader can give it other platforms.
add_executable(opencl_speed opencl_speed.cpp)
set_target_properties(opencl_speed PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/programs" SKIP_BUILD_RPATH ON)
target_include_directories(opencl_speed SYSTEM PRIVATE "${OPENCL_HEADERS}")
target_link_libraries(opencl_speed PRIVATE OpenCL)
