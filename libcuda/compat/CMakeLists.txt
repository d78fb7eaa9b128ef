# What only programs for older versions of CUDA call. Nothing else includes it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(warpsim-cuda PRIVATE ${sources})
set_source_files_properties(${sources} TARGET_DIRECTORY warpsim-cuda PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)
