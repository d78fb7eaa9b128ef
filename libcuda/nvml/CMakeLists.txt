target_sources(warpsim-cuda PRIVATE call.cpp nvml.cpp power.cpp)

# Not every toolkit has NVML's header or its stub, so the names of version 13.0 are listed here.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS functions.txt)
file(READ functions.txt listing)
string(REGEX MATCHALL "[A-Za-z0-9_]+" functions "${listing}")

foreach(name IN ITEMS nvmlInit nvmlDeviceGetCount nvmlDeviceGetHandleByIndex nvmlDeviceGetHandleByPciBusId
                      nvmlSystemGetCudaDriverVersion)
  list(APPEND functions ${name}=${name}_v2)
endforeach()
api_library(nvidia-ml 1 FUNCTIONS ${functions})
