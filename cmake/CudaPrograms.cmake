# cuda_programs(TARGET SOURCES a.cu ... [SUFFIX text] [FLAGS ...])
#
# Builds each source into build/programs/, with plain nvcc and the shared runtime, as a user would.
function(cuda_programs target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SUFFIX" "SOURCES;FLAGS")
  set(folder "${PROJECT_BINARY_DIR}/programs")
  file(MAKE_DIRECTORY "${folder}")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM name)
    set(program "${folder}/${name}${arg_SUFFIX}")
    add_custom_command(
      OUTPUT "${program}"
      COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++17 -O3 -cudart shared ${arg_FLAGS} "${source}" -o "${program}"
              -MD -MF "${program}.d" -MT "${program}"
      DEPENDS "${source}"
      DEPFILE "${program}.d"
      COMMENT "Building CUDA program ${name}${arg_SUFFIX}"
      VERBATIM)
    list(APPEND programs "${program}")
  endforeach()
  add_custom_target(${target} DEPENDS ${programs})
endfunction()
