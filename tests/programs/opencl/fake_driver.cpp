// An OpenCL driver that stands in for a vendor's in the tests of nvopencl_wrapper. It is NVIDIA's
// if its file's name says so. Whatever the source, its binary is a kernel that stores 77, after
// comments that show what the build was given.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

constexpr const char* kKernel = R"(
.version 8.0
.target sm_90, texmode_independent
.address_size 64
.entry k(.param .u64 .ptr .global .align 4 out) {
  .reg .b64 %rd;
  ld.param.u64 %rd, [out];
  st.global.u32 [%rd], 77;
  ret;
}
)";

std::string source;
std::string binary;
std::string log_text;

cl_int reply(const void* data, size_t bytes, void* out, size_t* size) {
  if (out != nullptr) std::memcpy(out, data, bytes);
  if (size != nullptr) *size = bytes;
  return CL_SUCCESS;
}

cl_int reply(const std::string& text, void* out, size_t* size) {
  return reply(text.c_str(), text.size() + 1, out, size);
}

cl_int describe_platform(cl_platform_id, cl_uint query, size_t, void* out, size_t* size) {
  Dl_info library{};
  dladdr(kKernel, &library);
  if (query == CL_PLATFORM_EXTENSIONS) return reply("cl_khr_icd", out, size);
  return reply(std::strstr(library.dli_fname, "nvidia") != nullptr ? "NVIDIA CUDA" : "Foreign", out,
               size);
}

// The first line of value.h, in the folder of the first -I "...".
std::string header_line(const std::string& options) {
  const size_t start = options.find("-I \"");
  if (start == options.npos) return "";
  const std::string folder = options.substr(start + 4, options.find('"', start + 4) - start - 4);
  char line[80] = "";
  if (std::FILE* file = std::fopen((folder + "/value.h").c_str(), "r")) {
    std::fgets(line, sizeof line, file);
    std::fclose(file);
  }
  return folder + ": " + line;
}

cl_int build(cl_program, cl_uint, const cl_device_id*, const char* options,
             void (*)(cl_program, void*), void*) {
  if (source.find("crash") != source.npos) std::abort();
  if (source.find("mistake") != source.npos) {
    log_text = "<kernel>:3:1: error: a mistake";
    return CL_BUILD_PROGRAM_FAILURE;
  }
  char name[16];
  describe_platform(nullptr, CL_PLATFORM_NAME, 0, name, nullptr);
  binary = std::string("// by ") + name + "\n// options " + options + "\n// header " +
           header_line(options) + kKernel;
  return CL_SUCCESS;
}

cl_int describe_program(cl_program, cl_uint query, size_t, void* out, size_t* size) {
  const size_t bytes = binary.size() + 1;
  if (query == CL_PROGRAM_BINARY_SIZES) return reply(&bytes, sizeof bytes, out, size);
  if (query == CL_PROGRAM_BINARIES) return reply(binary, *static_cast<char**>(out), nullptr);
  return CL_INVALID_VALUE;
}

cl_icd_dispatch table;
cl_icd_dispatch* object = &table;  // serves as every handle

template <class Handle>
Handle handle(cl_int* status = nullptr) {
  if (status != nullptr) *status = CL_SUCCESS;
  return reinterpret_cast<Handle>(&object);
}

cl_int list_platforms(cl_uint, cl_platform_id* list, cl_uint* count) {
  table.clGetPlatformInfo = describe_platform;
  table.clBuildProgram = build;
  table.clGetProgramInfo = describe_program;
  table.clGetDeviceIDs = [](auto, auto, auto, cl_device_id* devices, cl_uint* found) {
    if (devices != nullptr) *devices = handle<cl_device_id>();
    if (found != nullptr) *found = 1;
    return CL_SUCCESS;
  };
  table.clGetDeviceInfo = [](auto, auto, auto, void* out, size_t* size) {
    return reply("fake", out, size);
  };
  table.clGetProgramBuildInfo = [](auto, auto, auto, auto, void* out, size_t* size) {
    return reply(log_text, out, size);
  };
  table.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* status) {
    return handle<cl_context>(status);
  };
  table.clCreateProgramWithSource = [](auto, auto, const char** texts, auto, cl_int* status) {
    source = *texts;
    return handle<cl_program>(status);
  };
  if (list != nullptr) *list = handle<cl_platform_id>();
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

}  // namespace

void* clGetExtensionFunctionAddress(const char* name) {
  if (std::strcmp(name, "clGetPlatformInfo") == 0)
    return reinterpret_cast<void*>(describe_platform);
  return reinterpret_cast<void*>(list_platforms);
}
