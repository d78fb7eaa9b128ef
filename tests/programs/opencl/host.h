// What the OpenCL test programs share. They run unchanged on a real GPU.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#define SHOW(expression) std::printf("%s = %lld\n", #expression, (long long)(expression))
#define MUST(call) must(call, #call)

inline void must(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  std::printf("%s failed with %d\n", what, status);
  std::exit(1);
}

inline std::string read_text(const char* path) {
  std::FILE* file = std::fopen(path, "rb");
  must(file == nullptr, path);
  std::string text;
  for (int letter = 0; (letter = std::fgetc(file)) != EOF;) text += static_cast<char>(letter);
  std::fclose(file);
  return text;
}

template <class T, class Query, class... Subject>
T info(Query query, Subject... subject) {
  T value{};
  MUST(query(subject..., sizeof(T), &value, nullptr));
  return value;
}

template <class Query, class... Subject>
std::string text_info(Query query, Subject... subject) {
  size_t size = 0;
  MUST(query(subject..., 0, nullptr, &size));
  std::string text(size, '\0');
  MUST(query(subject..., size, text.data(), nullptr));
  return text.substr(0, text.find('\0'));
}

// Stands for an argument in local memory.
struct Local {
  size_t bytes;
};

// The first device of its type on any platform.
struct Host {
  explicit Host(cl_device_type type = CL_DEVICE_TYPE_GPU) {
    cl_platform_id platforms[8] = {};
    MUST(clGetPlatformIDs(8, platforms, nullptr));
    for (cl_platform_id each : platforms) {
      if (each != nullptr && device == nullptr)
        error = clGetDeviceIDs(platform = each, type, 1, &device, nullptr);
    }
    must(error, "finding a GPU");
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error);
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &error);
    MUST(error);
  }

  // PTX, or else source. The result of the build is left in `error`.
  cl_program try_build(const std::string& text, const char* options = "") {
    const char* source = text.c_str();
    const auto* binary = reinterpret_cast<const unsigned char*>(source);
    const size_t size = text.size();
    program = text.find("\n.version") != text.npos
                  ? clCreateProgramWithBinary(context, 1, &device, &size, &binary, nullptr, &error)
                  : clCreateProgramWithSource(context, 1, &source, &size, &error);
    MUST(error);
    error = clBuildProgram(program, 1, &device, options, nullptr, nullptr);
    return program;
  }

  cl_program build(const std::string& text, const char* options = "") {
    try_build(text, options);
    if (error != CL_SUCCESS) std::puts(log().c_str());
    must(error, "clBuildProgram");
    return program;
  }

  [[nodiscard]] std::string log() const {
    return text_info(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
  }

  template <class T>
  cl_mem buffer(std::vector<T> values) {
    cl_mem made = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T),
                                 values.data(), &error);
    MUST(error);
    return made;
  }

  template <class T>
  std::vector<T> read(cl_mem from) const {
    std::vector<T> values(info<size_t>(clGetMemObjectInfo, from, CL_MEM_SIZE) / sizeof(T));
    MUST(clEnqueueReadBuffer(queue, from, CL_TRUE, 0, values.size() * sizeof(T), values.data(), 0,
                             nullptr, nullptr));
    return values;
  }

  template <class T>
  void print(const char* label, cl_mem from, const char* format = " %d") const {
    std::printf("%s:", label);
    for (const T value : read<T>(from)) std::printf(format, value);
    std::printf("\n");
  }

  // From the program that was built last.
  template <class... Arguments>
  cl_kernel kernel(const char* name, const Arguments&... arguments) {
    cl_kernel made = clCreateKernel(program, name, &error);
    must(error, name);
    [[maybe_unused]] cl_uint index = 0;
    (must(set(made, index++, arguments), name), ...);
    return made;
  }

  using Sizes = std::vector<size_t>;
  cl_int launch(cl_kernel what, const Sizes& global, const Sizes& local = {},
                const Sizes& offset = {}) {
    return clEnqueueNDRangeKernel(queue, what, global.size(),
                                  offset.empty() ? nullptr : offset.data(), global.data(),
                                  local.empty() ? nullptr : local.data(), 0, nullptr, &event);
  }

  template <class T>
  static cl_int set(cl_kernel of, cl_uint index, const T& value) {
    return clSetKernelArg(of, index, sizeof(T), &value);
  }
  static cl_int set(cl_kernel of, cl_uint index, Local local) {
    return clSetKernelArg(of, index, local.bytes, nullptr);
  }

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_program program = nullptr;
  cl_event event = nullptr;  // of the last launch
  cl_int error = CL_SUCCESS;
};
