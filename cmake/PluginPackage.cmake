# The CMake package for plug-ins:
#
#   find_package(warpsim REQUIRED)
#   warpsim_add_plugin(mine mine.cpp)
#
# This builds mine.so, which `warpsim run --plugin mine.so` loads.
if(NOT TARGET warpsim::plugin)
  get_filename_component(warpsim_HOME "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(warpsim::plugin SHARED IMPORTED)
  set_target_properties(warpsim::plugin PROPERTIES
    IMPORTED_LOCATION "${warpsim_HOME}/lib/libwarpsim.so"
    IMPORTED_SONAME libwarpsim.so
    INTERFACE_INCLUDE_DIRECTORIES "${warpsim_HOME}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    # Every source file then carries the stamp of these headers, whichever it includes itself.
    INTERFACE_COMPILE_OPTIONS "SHELL:-include warpsim/plugin.h")
endif()

function(warpsim_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" SKIP_BUILD_RPATH ON)
  target_link_libraries(${name} PRIVATE warpsim::plugin)
  target_link_options(${name} PRIVATE LINKER:-z,defs)
  # A policy runs in the simulator's innermost loops, so it is optimised unless a build type is set.
  target_compile_options(${name} PRIVATE $<$<CONFIG:>:-O2>)
endfunction()
