# NVTX loads the library that NVTX_INJECTION64_PATH names. It needs none of the other APIs.
find_path(nvtx_headers nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS} NO_CACHE REQUIRED)
add_library(warpsim-nvtx MODULE injection.cpp)
target_include_directories(warpsim-nvtx SYSTEM PRIVATE "${nvtx_headers}")
target_compile_options(warpsim-nvtx PRIVATE ${idle_optimisation} -fvisibility=hidden)
target_link_libraries(warpsim-nvtx PRIVATE warpsim_core)
target_link_options(warpsim-nvtx PRIVATE LINKER:-z,defs,-z,nodelete)
