# As the CMake package builds a plug-in, but in this tree, so that the linters see these files too.
foreach(source IN ITEMS programs/plugins/extra_energy.cpp programs/plugins/faulty.cpp
                        ../examples/plugins/ccws.cpp ../examples/plugins/fair_dram.cpp
                        ../examples/plugins/pc_bypass.cpp ../examples/plugins/sm_partition.cpp
                        ../examples/plugins/stride_prefetcher.cpp)
  get_filename_component(name "${source}" NAME_WE)
  add_library(${name} MODULE "${source}")
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/programs")
  target_include_directories(${name} SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/src/generated")
  target_link_libraries(${name} PRIVATE warpsim_core)
  add_dependencies(tests ${name})
endforeach()
