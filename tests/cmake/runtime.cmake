set_source_files_properties(end_to_end/runtime_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "API_PAGE=\"${PROJECT_BINARY_DIR}/libcuda/api.md\";TOOLKIT_VERSION=\"${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}\"")
add_dependencies(end_to_end_tests api_list)
