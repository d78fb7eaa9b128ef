# One library holds every API's functions and the state that they share.
file(GLOB sources CONFIGURE_DEPENDS common/*.cpp runtime/*.cpp)
add_library(warpsim-cuda SHARED ${sources})
target_include_directories(warpsim-cuda PRIVATE .)
target_include_directories(warpsim-cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_precompile_headers(warpsim-cuda PRIVATE ../src/base/precompiled.h common/call.h)
target_link_libraries(warpsim-cuda PRIVATE warpsim_core ${CMAKE_DL_LIBS})
# These only translate, so more optimising would slow the build and gain nothing.
target_compile_options(warpsim-cuda PRIVATE ${cold_optimisation})
# A caller may pass any number as an enum, and must get an error for it.
target_compile_options(warpsim-cuda PRIVATE -fno-strict-enums -fno-sanitize=enum)
# Programs still call the functions that CUDA has deprecated.
target_compile_options(warpsim-cuda PRIVATE -Wno-deprecated-declarations)

add_subdirectory(runtime)
add_subdirectory(driver)
add_subdirectory(compat)
add_subdirectory(nvml)
add_subdirectory(cupti)
compile_by_folder(warpsim-cuda)
add_entries(warpsim-cuda)

set(libraries warpsim-cuda warpsim-standins cudart-13 cudart-12 cudart-11.0 cuda-1 nvidia-ml-1)
add_custom_command(OUTPUT api.md "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim-unsupported.txt"
  DEPENDS ${libraries} api_page.cmake VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARIES=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" -DPAGE=api.md
          -P "${CMAKE_CURRENT_SOURCE_DIR}/api_page.cmake")
add_custom_target(api_list ALL DEPENDS api.md)
add_custom_target(api_page DEPENDS api_list VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E copy api.md "${PROJECT_SOURCE_DIR}/docs/api.md")

add_subdirectory(nvtx)
add_subdirectory(redirect)
