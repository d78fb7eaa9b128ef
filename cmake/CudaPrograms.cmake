# cuda_programs(TARGET [PLAIN_HOST_CODE] SOURCES a.cu ... [SUFFIX text] [FLAGS ...])
#
# Builds each source into build/programs/, with plain nvcc and the shared runtime, as a user would.
# PLAIN_HOST_CODE saves a third of the time by optimising only the kernels.
function(cuda_programs target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PLAIN_HOST_CODE" "SUFFIX" "SOURCES;FLAGS")
  set(level -O3)
  if(arg_PLAIN_HOST_CODE)
    set(level -O0)
  endif()
  set(folder "${PROJECT_BINARY_DIR}/programs")
  file(MAKE_DIRECTORY "${folder}")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM name)
    set(program "${folder}/${name}${arg_SUFFIX}")
    add_custom_command(
      OUTPUT "${program}"
      COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++17 ${level} -cudart shared ${arg_FLAGS} "${source}" -o "${program}"
              -MD -MF "${program}.d" -MT "${program}"
              -Xlinker --enable-new-dtags  # conda's compilers add an RPATH, which would beat LD_LIBRARY_PATH
      DEPENDS "${source}"
      DEPFILE "${program}.d"
      COMMENT "Building CUDA program ${name}${arg_SUFFIX}"
      VERBATIM)
    list(APPEND programs "${program}")
  endforeach()
  add_custom_target(${target} DEPENDS ${programs})
endfunction()
