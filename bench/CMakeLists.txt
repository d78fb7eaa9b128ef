file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cu)
cuda_programs(workloads SOURCES ${workloads} empty_kernel.cu FLAGS -arch=sm_90)

file(GLOB more_workloads CONFIGURE_DEPENDS varied/*.cu set_aside/*.cu)
cuda_programs(more_workloads SOURCES ${more_workloads} FLAGS -arch=sm_90)

file(GLOB microbenchmarks CONFIGURE_DEPENDS ../calibrate/*.cu)
cuda_programs(microbenchmarks SOURCES ${microbenchmarks} SUFFIX _micro FLAGS "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]")

add_library(allocation_meter MODULE allocation_meter.cpp)
set_target_properties(allocation_meter PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/programs")
target_link_libraries(allocation_meter PRIVATE ${CMAKE_DL_LIBS})
