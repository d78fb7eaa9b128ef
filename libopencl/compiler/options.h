// The options of clBuildProgram, clCompileProgram and clLinkProgram.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpsim::opencl {

// What the platform offers, and so what the offline compiler enables.
constexpr const char* kExtensions =
    "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
    "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_fp64 "
    "cl_khr_3d_image_writes cl_khr_byte_addressable_store cl_khr_icd cl_nv_compiler_options "
    "cl_nv_device_attribute_query cl_nv_pragma_unroll cl_khr_int64_base_atomics "
    "cl_khr_int64_extended_atomics";

struct Options {
  static Options of_compile(std::string_view text);
  static Options of_link(std::string_view text);

  std::string problem;             // empty if they are valid
  std::vector<std::string> words;  // for clang's front end
  bool optimises = true;
  bool makes_library = false;
};

}  // namespace warpsim::opencl
