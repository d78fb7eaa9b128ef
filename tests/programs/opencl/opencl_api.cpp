// Prints the error codes and results of the OpenCL API's calls: opencl_api PART
#include <unistd.h>

#include <atomic>
#include <map>
#include <numeric>
#include <thread>

#include "host.h"

// For a call that reports through `&cl.error`.
#define SHOW_ERROR(call) ((void)(call), std::printf("%s gives %d\n", #call, cl.error))
#define NO_EVENTS 0, nullptr, nullptr

namespace {

using Triple = size_t[3];

std::vector<int> counting(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

void wait_until(const std::atomic<int>& value, int wanted) {
  for (int i = 0; i < 5000 && value != wanted; ++i) usleep(1000);
}

cl_mem part_of(Host& cl, cl_mem whole, cl_buffer_region region) {
  return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &cl.error);
}

void platform(Host& cl) {
  cl_uint count = 0;
  char small[2];
  SHOW(clGetPlatformIDs(0, &cl.platform, nullptr));
  SHOW(clGetPlatformInfo(cl.platform, CL_PLATFORM_NAME, sizeof small, small, nullptr));
  SHOW(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_CPU, 0, nullptr, &count));
  SHOW(clGetDeviceIDs(cl.platform, 0, 0, nullptr, &count));
  SHOW(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_DEFAULT, 0, nullptr, &count));
  SHOW(count);
  SHOW(clGetDeviceInfo(cl.device, 1, 0, nullptr, nullptr));
  SHOW_ERROR(clCreateContext(nullptr, 0, &cl.device, nullptr, nullptr, &cl.error));
  SHOW_ERROR(clCreateCommandQueue(cl.context, cl.device, 1 << 20, &cl.error));
  SHOW(info<cl_uint>(clGetContextInfo, cl.context, CL_CONTEXT_NUM_DEVICES));
  SHOW(info<cl_bitfield>(clGetCommandQueueInfo, cl.queue, CL_QUEUE_PROPERTIES));
  SHOW(clRetainContext(nullptr));
  SHOW(clFinish(nullptr));
}

void buffers(Host& cl) {
  int host[32] = {};
  SHOW_ERROR(clCreateBuffer(cl.context, 0, 0, nullptr, &cl.error));
  SHOW_ERROR(clCreateBuffer(cl.context, 0, 4, host, &cl.error));
  SHOW_ERROR(clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, 4, nullptr, &cl.error));
  SHOW_ERROR(
      clCreateBuffer(cl.context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr, &cl.error));
  cl_mem hidden = clCreateBuffer(cl.context, CL_MEM_HOST_NO_ACCESS, 4, nullptr, &cl.error);
  SHOW(clEnqueueReadBuffer(cl.queue, hidden, CL_TRUE, 0, 4, host, NO_EVENTS));

  cl_mem a = cl.buffer(counting(16));
  cl_mem b = cl.buffer(std::vector<int>(16));
  SHOW(clEnqueueReadBuffer(cl.queue, a, CL_TRUE, 4, 64, host, NO_EVENTS));
  SHOW(clEnqueueWriteBuffer(cl.queue, a, CL_TRUE, 0, 4, nullptr, NO_EVENTS));
  SHOW(clEnqueueReadBuffer(cl.queue, a, CL_TRUE, 0, 4, host, 1, nullptr, nullptr));
  SHOW(clEnqueueCopyBuffer(cl.queue, a, a, 0, 4, 8, NO_EVENTS));
  const int pattern[] = {-1, -2};
  SHOW(clEnqueueFillBuffer(cl.queue, b, pattern, 8, 8, 16, NO_EVENTS));
  SHOW(clEnqueueCopyBuffer(cl.queue, a, b, 20, 40, 12, NO_EVENTS));
  SHOW(clEnqueueReadBuffer(cl.queue, a, CL_TRUE, 0, 0, host, NO_EVENTS));
  cl.print<int>("filled and copied", b);

  const Triple from = {4, 0, 0}, to = {0, 1, 0}, zero = {}, region = {4, 2, 2}, wide = {8, 2, 1};
  const Triple beside = {8, 0, 0};
  SHOW(clEnqueueCopyBufferRect(cl.queue, a, b, from, to, region, 8, 32, 4, 16, NO_EVENTS));
  cl.print<int>("after a rectangle", b);
  SHOW(clEnqueueCopyBufferRect(cl.queue, a, a, zero, beside, wide, 16, 0, 16, 0, NO_EVENTS));
  SHOW(
      clEnqueueReadBufferRect(cl.queue, a, CL_TRUE, zero, zero, wide, 4, 0, 0, 0, host, NO_EVENTS));
  SHOW(clEnqueueReadBufferRect(cl.queue, a, CL_TRUE, from, to, region, 8, 32, 0, 0, host,
                               NO_EVENTS));
  SHOW(clEnqueueWriteBufferRect(cl.queue, b, CL_TRUE, beside, to, wide, 32, 0, 0, 0, host,
                                NO_EVENTS));
  cl.print<int>("through the host", b);
}

void parts_and_maps(Host& cl) {
  std::vector<int> own = counting(256);
  cl_mem whole = clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, 1024, own.data(), &cl.error);
  cl_mem part = part_of(cl, whole, {512, 16});
  cl.print<int>("a sub-buffer", part);
  SHOW(info<size_t>(clGetMemObjectInfo, part, CL_MEM_OFFSET));
  SHOW(info<int*>(clGetMemObjectInfo, part, CL_MEM_HOST_PTR) - own.data());
  SHOW(info<cl_mem>(clGetMemObjectInfo, part, CL_MEM_ASSOCIATED_MEMOBJECT) == whole);

  const int seven = 7;
  MUST(clEnqueueFillBuffer(cl.queue, part, &seven, 4, 4, 4, NO_EVENTS));
  auto* mapped = static_cast<int*>(clEnqueueMapBuffer(
      cl.queue, part, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 4, 8, NO_EVENTS, &cl.error));
  SHOW(mapped - own.data());
  mapped[1] = mapped[0] * 2;
  SHOW(clEnqueueUnmapMemObject(cl.queue, part, mapped + 1, NO_EVENTS));
  SHOW(clEnqueueUnmapMemObject(cl.queue, part, mapped, NO_EVENTS));
  cl.print<int>("after a map", part);

  cl.build("kernel void twice(global int* p) { p[get_global_id(0)] *= 2; }");
  auto* shared = static_cast<int*>(clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 16, 0));
  cl_kernel twice = cl.kernel("twice");
  SHOW(clEnqueueSVMMemFill(cl.queue, shared, &seven, 4, 16, NO_EVENTS));
  SHOW(clSetKernelArgSVMPointer(twice, 0, shared + 2));
  SHOW(cl.launch(twice, {2}));
  SHOW(clEnqueueSVMMap(cl.queue, CL_TRUE, CL_MAP_READ, shared, 16, NO_EVENTS));
  SHOW(shared[1] * 100 + shared[2]);
  SHOW(clEnqueueSVMUnmap(cl.queue, shared, NO_EVENTS));
  MUST(clFinish(cl.queue));
  clSVMFree(cl.context, shared);
}

void images(Host& cl) {
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const cl_image_format bytes{CL_RGBA, CL_UNORM_INT8};
  const auto image = [&](const cl_image_format* of, cl_image_desc shape, void* host = nullptr) {
    return clCreateImage(cl.context, host != nullptr ? CL_MEM_COPY_HOST_PTR : 0, of, &shape, host,
                         &cl.error);
  };
  SHOW_ERROR(image(nullptr, {CL_MEM_OBJECT_IMAGE2D, 4, 4}));
  std::vector<int> host = counting(32);
  cl_mem cube = image(&format, {CL_MEM_OBJECT_IMAGE3D, 3, 2, 2, 0, 16, 48}, host.data());
  cl_mem flat = image(&format, {CL_MEM_OBJECT_IMAGE2D, 3, 2}, host.data());
  cl_mem colours = image(&bytes, {CL_MEM_OBJECT_IMAGE2D, 3, 2}, host.data());
  SHOW(info<size_t>(clGetImageInfo, cube, CL_IMAGE_ELEMENT_SIZE));
  SHOW(info<size_t>(clGetImageInfo, flat, CL_IMAGE_DEPTH));

  const Triple zero = {}, inner = {1, 0, 1}, right = {1, 0, 0}, two = {2, 2, 1}, all = {3, 2, 1};
  const cl_int4 integer{{-5}};
  const cl_float4 colour{{1, 0.2F, 0, 2}};
  cl_mem out = cl.buffer(std::vector<int>(6));
  SHOW(clEnqueueCopyImage(cl.queue, flat, colours, zero, zero, two, NO_EVENTS));
  SHOW(clEnqueueCopyImage(cl.queue, flat, flat, zero, right, two, NO_EVENTS));
  SHOW(clEnqueueFillImage(cl.queue, flat, &integer, right, all, NO_EVENTS));
  SHOW(clEnqueueFillImage(cl.queue, flat, &integer, right, two, NO_EVENTS));
  SHOW(clEnqueueCopyImage(cl.queue, cube, flat, inner, zero, two, NO_EVENTS));
  SHOW(clEnqueueCopyImageToBuffer(cl.queue, flat, out, zero, all, 0, NO_EVENTS));
  cl.print<int>("an image", out);
  SHOW(clEnqueueCopyBufferToImage(cl.queue, out, colours, 0, zero, all, NO_EVENTS));
  SHOW(clEnqueueFillImage(cl.queue, colours, &colour, right, two, NO_EVENTS));
  size_t pitch = 0;
  auto* mapped = static_cast<char*>(clEnqueueMapImage(cl.queue, colours, CL_TRUE, CL_MAP_READ, zero,
                                                      all, &pitch, nullptr, NO_EVENTS, &cl.error));
  const auto* row = reinterpret_cast<int*>(mapped + pitch);
  std::printf("a mapped row: %x %x %x\n", row[0], row[1], row[2]);
  SHOW(clEnqueueUnmapMemObject(cl.queue, colours, mapped, NO_EVENTS));
  SHOW_ERROR(clCreateSampler(cl.context, CL_TRUE, 1, CL_FILTER_LINEAR, &cl.error));
}

void events(Host& cl) {
  const auto status = [](cl_event event) {
    return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  };
  cl.build("kernel void twice(global int* p) { p[get_global_id(0)] *= 2; }");
  cl_mem data = cl.buffer(counting(4));
  cl_kernel twice = cl.kernel("twice", data);
  cl_command_queue other = clCreateCommandQueue(cl.context, cl.device,
                                                CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &cl.error);
  cl_event gate = clCreateUserEvent(cl.context, &cl.error);
  cl_event written = nullptr;
  int late = 0;
  SHOW(status(gate));
  SHOW(clEnqueueWriteBuffer(other, data, CL_FALSE, 0, 4, &late, 1, &gate, &written));
  SHOW(clEnqueueBarrierWithWaitList(cl.queue, 1, &written, nullptr));
  MUST(cl.launch(twice, {4}));
  static std::atomic<int> heard = 1;
  SHOW(clSetEventCallback(
      cl.event, CL_COMPLETE, [](cl_event, cl_int how, void*) { heard = how; }, nullptr));
  SHOW(status(cl.event) > CL_RUNNING);
  MUST(clFlush(other));
  std::thread opener([&] {
    usleep(20000);
    late = 50;
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
  });
  SHOW(clWaitForEvents(1, &cl.event));
  opener.join();
  wait_until(heard, CL_COMPLETE);
  SHOW(heard);
  cl.print<int>("after the gate", data);

  const auto time = [&](cl_profiling_info which) {
    return info<cl_ulong>(clGetEventProfilingInfo, cl.event, which);
  };
  SHOW(time(CL_PROFILING_COMMAND_QUEUED) <= time(CL_PROFILING_COMMAND_SUBMIT));
  SHOW(time(CL_PROFILING_COMMAND_SUBMIT) <= time(CL_PROFILING_COMMAND_START));
  SHOW(time(CL_PROFILING_COMMAND_START) < time(CL_PROFILING_COMMAND_END));
  SHOW(info<cl_uint>(clGetEventInfo, cl.event, CL_EVENT_COMMAND_TYPE));
  SHOW(clWaitForEvents(0, nullptr));

  heard = 1;
  MUST(cl.launch(twice, {4}));
  MUST(clSetEventCallback(
      cl.event, CL_COMPLETE, [](cl_event, cl_int how, void*) { heard = how; }, nullptr));
  MUST(clFlush(cl.queue));
  wait_until(heard, CL_COMPLETE);
  std::printf("a callback with no call to wait in: %d\n", heard.load());
}

void kernels(Host& cl) {
  cl.build(R"(kernel __attribute__((reqd_work_group_size(4, 2, 1)))
              void k(global const uint* restrict in, local float4* scratch, short n,
                     read_only image2d_t image, sampler_t sampler) { scratch[n] = *in; }
              kernel void other(local int* p, global int* out) { p[*out] = 1; *out = p[0]; })",
           "-cl-kernel-arg-info");
  SHOW(info<size_t>(clGetProgramInfo, cl.program, CL_PROGRAM_NUM_KERNELS));
  SHOW_ERROR(clCreateKernel(cl.program, "none", &cl.error));
  cl_kernel k = cl.kernel("k");
  for (cl_uint i = 0; i < 5; ++i) {
    std::printf("%s %s: %x %x %lx\n",
                text_info(clGetKernelArgInfo, k, i, CL_KERNEL_ARG_TYPE_NAME).c_str(),
                text_info(clGetKernelArgInfo, k, i, CL_KERNEL_ARG_NAME).c_str(),
                info<cl_uint>(clGetKernelArgInfo, k, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
                info<cl_uint>(clGetKernelArgInfo, k, i, CL_KERNEL_ARG_ACCESS_QUALIFIER),
                info<cl_bitfield>(clGetKernelArgInfo, k, i, CL_KERNEL_ARG_TYPE_QUALIFIER));
  }
  SHOW(clBuildProgram(cl.program, 0, nullptr, "", nullptr, nullptr));
  SHOW(cl.set(k, 5, 0));
  SHOW(cl.set(k, 0, 0));
  SHOW(cl.set(k, 2, 0));
  SHOW(cl.set(k, 2, Local{2}));

  cl_mem out = cl.buffer<int>({0});
  cl_kernel other = cl.kernel("other", Local{64}, out);
  SHOW(cl.launch(other, {10}, {4}));
  SHOW(cl.launch(other, {64, 64}, {64, 64}));
  SHOW(cl.launch(clCloneKernel(other, &cl.error), {1}));
  cl.print<int>("from a clone", out);
}

void programs(Host& cl) {
  cl.try_build("kernel void k() {\n\n  misspelt = 1;\n}");
  SHOW(cl.error);
  SHOW(cl.log().find(":3:") != std::string::npos);
  SHOW(info<cl_int>(clGetProgramBuildInfo, cl.program, cl.device, CL_PROGRAM_BUILD_STATUS));
  SHOW_ERROR(clCreateKernel(cl.program, "k", &cl.error));
  cl.try_build("int missing(void); kernel void k(global int* p) { *p = missing(); }");
  SHOW(cl.error);

  cl_mem out = cl.buffer<int>({0});
  cl.build("kernel void k(global int* p) { *p = A + B; }", "-DA=40 -D B=2 -cl-fast-relaxed-math");
  std::string binary(info<size_t>(clGetProgramInfo, cl.program, CL_PROGRAM_BINARY_SIZES), '\0');
  char* start = binary.data();
  SHOW(clGetProgramInfo(cl.program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr));
  cl.build(binary);
  MUST(cl.launch(cl.kernel("k", out), {1}));
  cl.print<int>("from a binary", out);

  const auto from = [&](const char* source) {
    return clCreateProgramWithSource(cl.context, 1, &source, nullptr, &cl.error);
  };
  const auto type = [&](cl_program program) {
    return info<cl_uint>(clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BINARY_TYPE);
  };
  cl_program header = from("int triple(int x);");
  const char* name = "inner/triple.h";
  cl_program parts[] = {
      from("#include \"inner/triple.h\"\nstatic int own(void) { return 5; }\n"
           "kernel void k(global int* p) { *p = triple(own()); }"),
      from("static int own(void) { return 3; } int triple(int x) { return own() * x; }")};
  for (cl_program part : parts)
    SHOW(clCompileProgram(part, 0, nullptr, "", 1, &header, &name, nullptr, nullptr));
  SHOW(type(parts[0]));
  parts[1] = clLinkProgram(cl.context, 1, &cl.device, "-create-library", 1, &parts[1], nullptr,
                           nullptr, &cl.error);
  SHOW(type(parts[1]));
  cl.program = clLinkProgram(cl.context, 1, &cl.device, "", 2, parts, nullptr, nullptr, &cl.error);
  SHOW(type(cl.program));
  MUST(cl.launch(cl.kernel("k", out), {1}));
  cl.print<int>("linked", out);
}

#define EXPECT(expression, value) must((expression) - (value), #expression " == " #value)
#define EXPECT_ERROR(call, code) EXPECT(((void)(call), cl.error), code)

// Here NVIDIA's driver accepts what the specification forbids, or crashes, so nothing is recorded.
void specification(Host& cl) {
  const cl_context_properties unknown[] = {1, 1, 0};
  EXPECT_ERROR(clCreateContext(unknown, 1, &cl.device, nullptr, nullptr, &cl.error),
               CL_INVALID_PROPERTY);
  EXPECT(clRetainKernel(reinterpret_cast<cl_kernel>(cl.queue)), CL_INVALID_KERNEL);
  EXPECT_ERROR(clCreateBuffer(cl.context, 0, size_t{1} << 40, nullptr, &cl.error),
               CL_INVALID_BUFFER_SIZE);
  cl_mem data = cl.buffer(counting(256));
  EXPECT_ERROR(part_of(cl, data, {512, 513}), CL_INVALID_VALUE);
  EXPECT_ERROR(part_of(cl, data, {4, 4}), CL_MISALIGNED_SUB_BUFFER_OFFSET);
  const cl_long pattern = -1;
  EXPECT(clEnqueueFillBuffer(cl.queue, data, &pattern, 8, 4, 16, NO_EVENTS), CL_INVALID_VALUE);
  const Triple zero = {}, near = {4, 0, 0}, far = {0, 0, ~size_t{0}}, region = {8, 2, 1};
  EXPECT(clEnqueueCopyBufferRect(cl.queue, data, data, zero, near, region, 16, 0, 16, 0, NO_EVENTS),
         CL_MEM_COPY_OVERLAP);
  EXPECT(clEnqueueCopyBufferRect(cl.queue, data, data, zero, far, region, 16, 0, 16, 0, NO_EVENTS),
         CL_INVALID_VALUE);
  const cl_image_format format{CL_R, CL_FLOAT};
  const cl_image_desc too_wide{CL_MEM_OBJECT_IMAGE2D, 40000, 4};
  EXPECT_ERROR(clCreateImage(cl.context, 0, &format, &too_wide, nullptr, &cl.error),
               CL_INVALID_IMAGE_SIZE);

  cl.build("kernel void k(local int* p, global int* out) { p[*out] = 1; *out = p[0]; }");
  cl_kernel k = cl.kernel("k", Local{1 << 20});
  EXPECT(cl.set(k, 0, Local{0}), CL_INVALID_ARG_SIZE);
  EXPECT(cl.launch(k, {1}), CL_INVALID_KERNEL_ARGS);
  MUST(cl.set(k, 1, data));
  EXPECT(cl.launch(k, {1, 1, 1, 1}), CL_INVALID_WORK_DIMENSION);
  EXPECT(cl.launch(k, {1, 1, 128}, {1, 1, 128}), CL_INVALID_WORK_ITEM_SIZE);
  EXPECT(cl.launch(k, {1}), CL_OUT_OF_RESOURCES);

  cl_event gate = clCreateUserEvent(cl.context, &cl.error);
  cl_event fill = nullptr;
  MUST(clEnqueueFillBuffer(cl.queue, data, &pattern, 8, 0, 8, 1, &gate, &fill));
  EXPECT(clGetEventProfilingInfo(fill, CL_PROFILING_COMMAND_END, 0, nullptr, nullptr),
         CL_PROFILING_INFO_NOT_AVAILABLE);
  EXPECT(clSetUserEventStatus(gate, CL_RUNNING), CL_INVALID_VALUE);
  EXPECT(clSetUserEventStatus(fill, CL_COMPLETE), CL_INVALID_EVENT);
  MUST(clSetUserEventStatus(gate, -1000));
  EXPECT(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
  EXPECT(clWaitForEvents(1, &fill), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT(cl.read<int>(data)[1], 1);

  // A buffer ends with its last sub-buffer, and calls back in reverse order.
  static int order;
  const auto note = [](cl_mem, void* digit) { order = order * 10 + *static_cast<int*>(digit); };
  int digits[] = {1, 2};
  for (int& digit : digits) MUST(clSetMemObjectDestructorCallback(data, note, &digit));
  cl_mem part = part_of(cl, data, {512, 16});
  MUST(clReleaseMemObject(data));
  EXPECT(order, 0);
  MUST(clReleaseMemObject(part));
  EXPECT(order, 21);
  EXPECT(clReleaseMemObject(part), CL_INVALID_MEM_OBJECT);
  std::puts("as specified");
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(Host&)> parts{
      {"platform", platform},   {"buffers", buffers},
      {"maps", parts_and_maps}, {"images", images},
      {"events", events},       {"kernels", kernels},
      {"programs", programs},   {"specification", specification}};
  must(argc != 2 || parts.count(argv[1]) == 0, "reading the arguments");
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  Host cl;
  parts.at(argv[1])(cl);
}
