# library_program(NAME LIBRARY...) links it with NVIDIA's libraries, as a user's program is. Where one
# is not installed, the program is left out and its tests are skipped.
function(library_program name)
  foreach(library IN LISTS ARGN)
    if(NOT TARGET ${library})
      return()
    endif()
  endforeach()
  list(TRANSFORM ARGN PREPEND -l)
  test_programs(${name}_program SOURCES programs/libraries/${name}.cu FLAGS -arch=sm_75 -w ${ARGN})
endfunction()

library_program(activities cupti)
library_program(blas_levels cublas)
library_program(convolutions cudnn)
library_program(library_statuses cublas cublasLt cudnn cufft curand)
library_program(normalisations cudnn)
library_program(products cublas cublasLt)
library_program(random_numbers curand)
library_program(transforms cufft)

test_programs(blackwell_programs SOURCES programs/blackwell/blackwell.cu
  FLAGS -gencode arch=compute_120a,code=compute_120a -w)
test_programs(programs_for_two_gpus SOURCES programs/blackwell/chosen_by_capability.cu
  FLAGS -gencode arch=compute_90,code=sm_90 -gencode arch=compute_120,code=compute_120)
