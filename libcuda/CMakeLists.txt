# Every function of the toolkit's own runtime gets a weak stub, since a missing one kills the program.
execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only "${CUDA_cudart_LIBRARY}"
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]*" functions "${symbols}")
list(TRANSFORM functions REPLACE " T (.*)" "UNSUPPORTED(\\1)\n")
string(JOIN "" stubs ${functions})
file(CONFIGURE OUTPUT stubs.cpp CONTENT "#include \"runtime/unsupported.h\"\n${stubs}")

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(cudart SHARED ${runtime_sources} "${CMAKE_CURRENT_BINARY_DIR}/stubs.cpp")
set_target_properties(cudart PROPERTIES SOVERSION 13)
target_include_directories(cudart PRIVATE .)
target_include_directories(cudart SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_precompile_headers(cudart PRIVATE ../src/base/precompiled.h)
target_link_libraries(cudart PRIVATE warpsim_core ${CMAKE_DL_LIBS})
target_link_options(cudart PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map,-Bsymbolic-functions,-z,defs,-z,nodelete")

# It is loaded into every process, so it needs nothing but the C library.
add_library(warpsim-redirect MODULE redirect/redirect.cpp)
target_compile_options(warpsim-redirect PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(warpsim-redirect PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(warpsim-redirect PRIVATE ${CMAKE_DL_LIBS})
