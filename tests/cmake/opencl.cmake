# Without a run path, so that each test chooses between our libOpenCL and the system's loader.
foreach(name IN ITEMS api build conversions kernels timing)
  add_executable(opencl_${name} programs/opencl/opencl_${name}.cpp)
  set_target_properties(opencl_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/programs" SKIP_BUILD_RPATH ON)
  target_compile_options(opencl_${name} PRIVATE -O0)
  target_include_directories(opencl_${name} SYSTEM PRIVATE "${OPENCL_HEADERS}")
  target_link_libraries(opencl_${name} PRIVATE OpenCL Threads::Threads)
  add_dependencies(tests opencl_${name})
endforeach()

# The wrapper loads it, and runs on another host without our libraries.
add_library(fake_opencl_driver MODULE programs/opencl/fake_driver.cpp)
set_target_properties(fake_opencl_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/programs")
target_compile_options(fake_opencl_driver PRIVATE -O0 -Wno-unused-result -Wno-deprecated-declarations)
target_include_directories(fake_opencl_driver SYSTEM PRIVATE "${OPENCL_HEADERS}")
target_link_libraries(fake_opencl_driver PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(tests fake_opencl_driver)
