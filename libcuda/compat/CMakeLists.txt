# What only programs for older versions of CUDA call. Nothing else includes it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(warpsim-cuda PRIVATE ${sources})
