# CMake looks here, and the package lies with the rest of the installation.
include("${CMAKE_CURRENT_LIST_DIR}/../../warpsim/lib/cmake/warpsim/warpsimConfig.cmake")
