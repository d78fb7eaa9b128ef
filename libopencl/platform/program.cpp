// Makes, builds and describes programs.
#include "platform/program.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "compiler/compiler.h"
#include "config/gpu.h"

namespace warpsim::opencl {
namespace {

using BuildNotify = void(CL_CALLBACK*)(cl_program, void*);

cl_program_binary_type type_of(std::string_view binary) {
  if (binary.empty()) return CL_PROGRAM_BINARY_TYPE_NONE;
  if (binary.starts_with(kObjectLine)) return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  return binary.starts_with(kLibraryLine) ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                          : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

bool can_be_linked(std::string_view binary) {
  return !binary.empty() && type_of(binary) != CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

std::shared_ptr<Program> new_program(cl_context context, cl_uint count, const cl_device_id* list) {
  auto program = std::make_shared<Program>();
  program->context = get<Context>(context);
  program->devices = chosen_devices(program->context->devices, count, list);
  for (cl_device_id device : program->devices) program->builds[device] = {};
  return program;
}

// clBuildProgram, clCompileProgram or clLinkProgram.
struct Step {
  cl_int code_if_failed;
  cl_int code_if_bad_options;
  const char* options;
  BuildNotify notify;
  void* data;

  [[nodiscard]] std::string options_text() const { return options != nullptr ? options : ""; }
};

// `make` runs without the lock, for each device and its architecture.
cl_int run_step(Call& call, const std::shared_ptr<Program>& program, const Devices& devices,
                const Step& step, const std::function<Product(cl_device_id, u32)>& make) {
  require(step.notify != nullptr || step.data == nullptr);
  require(program->kernel_objects == 0, CL_INVALID_OPERATION);
  for (cl_device_id device : devices)
    require(program->builds[device].status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
  for (cl_device_id device : devices) program->builds[device].status = CL_BUILD_IN_PROGRESS;

  if (program->source) program->tells_arguments = false;
  program->tells_arguments |= step.options_text().find("-cl-kernel-arg-info") != std::string::npos;

  cl_int code = CL_SUCCESS;
  for (cl_device_id device : devices) {
    Product product;
    const u32 architecture = gpu::architecture(device->simulated->config());
    std::shared_ptr<Executable> executable;
    try {
      call.unlocked([&] { product = make(device, architecture); });
      if (product.status == Product::Status::kDone && !can_be_linked(product.binary))
        executable = std::make_shared<Executable>(*device->simulated, product.binary);
    } catch (const std::exception& error) {
      product = {Product::Status::kFailed, product.log + error.what() + '\n'};
    }
    Program::Build& build = program->builds[device];
    const bool is_done = product.status == Product::Status::kDone;
    // Without a source, the binary is all that the program has.
    if (!is_done) product.binary = program->source ? "" : build.binary;
    build = {is_done ? CL_BUILD_SUCCESS : CL_BUILD_ERROR, step.options_text(), product.log,
             product.binary, executable};
    if (product.status == Product::Status::kFailed) code = step.code_if_failed;
    if (product.status == Product::Status::kBadOptions) code = step.code_if_bad_options;
  }
  if (step.notify != nullptr) call_back([=] { step.notify(program->handle(), step.data); });
  return code;
}

void copy_binaries(const Program& program, const Reply& reply) {
  const std::size_t bytes = program.devices.size() * sizeof(unsigned char*);
  require(reply.out == nullptr || reply.room >= bytes);
  if (reply.size_out != nullptr) *reply.size_out = bytes;
  for (std::size_t i = 0; reply.out != nullptr && i < program.devices.size(); ++i) {
    const std::string& binary = program.builds.at(program.devices[i]).binary;
    if (char* const to = static_cast<char**>(reply.out)[i]) binary.copy(to, binary.size());
  }
}

void describe(const Program& program, cl_program_info query, const Reply& reply) {
  std::vector<std::size_t> sizes;
  std::vector<std::string> names;
  switch (query) {
    case CL_PROGRAM_REFERENCE_COUNT:
      return reply.number(program.references());
    case CL_PROGRAM_CONTEXT:
      return reply.handle(program.context->handle());
    case CL_PROGRAM_NUM_DEVICES:
      return reply.number(program.devices.size());
    case CL_PROGRAM_DEVICES:
      return reply.list(program.devices);
    case CL_PROGRAM_SOURCE:
      return reply.text(program.source.value_or(""));
    case CL_PROGRAM_IL:
      return reply.nothing();
    case CL_PROGRAM_BINARY_SIZES:
      for (cl_device_id device : program.devices)
        sizes.push_back(program.builds.at(device).binary.size());
      return reply.list(sizes);
    case CL_PROGRAM_BINARIES:
      return copy_binaries(program, reply);
    case CL_PROGRAM_NUM_KERNELS:
      return reply.wide(program.some_executable().kernels().size());
    case CL_PROGRAM_KERNEL_NAMES:
      for (const Signature& kernel : program.some_executable().kernels())
        names.push_back(kernel.name);
      return reply.text(joined(names, ";"));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      return reply.number(CL_FALSE);
    default:
      refuse(CL_INVALID_VALUE);
  }
}

}  // namespace

const Executable& Program::some_executable() const {
  for (cl_device_id device : devices) {
    const Build& build = builds.at(device);
    if (build.executable && build.status == CL_BUILD_SUCCESS) return *build.executable;
  }
  refuse(CL_INVALID_PROGRAM_EXECUTABLE);
}

}  // namespace warpsim::opencl

using namespace warpsim;
using namespace warpsim::opencl;

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* status) {
  return create(status, [&](Call&) {
    const auto program = new_program(context, 0, nullptr);
    require(count != 0 && texts != nullptr);
    std::string& source = program->source.emplace();
    for (cl_uint i = 0; i < count; ++i) {
      require(texts[i] != nullptr);
      // Many programs count the final NUL.
      const bool has_length = lengths != nullptr && lengths[i] != 0;
      source.append(texts[i], has_length ? strnlen(texts[i], lengths[i]) : std::strlen(texts[i]));
    }
    return program->hand_out();
  });
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* lengths, const unsigned char** binaries,
                                     cl_int* statuses, cl_int* status) {
  return create(status, [&](Call&) {
    const auto program = new_program(context, count, devices);
    require(count != 0 && lengths != nullptr && binaries != nullptr);
    cl_int worst = CL_SUCCESS;
    for (cl_uint i = 0; i < count; ++i) {
      const auto* bytes = reinterpret_cast<const char*>(binaries[i]);
      cl_int own = CL_INVALID_VALUE;
      if (bytes != nullptr && lengths[i] != 0) {
        std::string& binary = program->builds[devices[i]].binary;
        binary.assign(bytes, strnlen(bytes, lengths[i]));
        const bool is_ours = can_be_linked(binary) || binary.find(".version") != binary.npos;
        own = is_ours ? CL_SUCCESS : CL_INVALID_BINARY;
      }
      if (statuses != nullptr) statuses[i] = own;
      if (worst == CL_SUCCESS) worst = own;
    }
    require(worst == CL_SUCCESS, worst);
    return program->hand_out();
  });
}

cl_int clRetainProgram(cl_program program) { return retain<Program>(program); }
cl_int clReleaseProgram(cl_program program) { return release<Program>(program); }

cl_int clBuildProgram(cl_program handle, cl_uint count, const cl_device_id* list,
                      const char* options, BuildNotify notify, void* data) {
  return call([&](Call& call) {
    const auto program = get<Program>(handle);
    const Step step{CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS, options, notify, data};
    const auto make = [&](cl_device_id device, u32 architecture) -> Product {
      if (program->source)
        return build_executable({*program->source, step.options_text(), architecture});
      const std::string& binary = program->builds.at(device).binary;
      if (can_be_linked(binary)) return link_objects({binary}, "", architecture);
      return {.binary = binary};
    };
    const cl_int code =
        run_step(call, program, chosen_devices(program->devices, count, list), step, make);
    require(code == CL_SUCCESS, code);
  });
}

cl_int clCompileProgram(cl_program handle, cl_uint count, const cl_device_id* list,
                        const char* options, cl_uint header_count, const cl_program* headers,
                        const char** header_names, BuildNotify notify, void* data) {
  return call([&](Call& call) {
    const auto program = get<Program>(handle);
    const Devices devices = chosen_devices(program->devices, count, list);
    require((header_count == 0) == (headers == nullptr));
    require((header_count == 0) == (header_names == nullptr));
    require(program->source.has_value(), CL_INVALID_OPERATION);
    const Step step{CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_COMPILER_OPTIONS, options, notify, data};
    Source source{program->source.value_or(""), step.options_text()};
    for (cl_uint i = 0; i < header_count; ++i) {
      require(header_names[i] != nullptr);
      source.headers.emplace(header_names[i], get<Program>(headers[i])->source.value_or(""));
    }
    const cl_int code = run_step(call, program, devices, step, [&](cl_device_id, u32 architecture) {
      source.architecture = architecture;
      return compile_object(source);
    });
    require(code == CL_SUCCESS, code);
  });
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id* list,
                         const char* options, cl_uint input_count, const cl_program* inputs,
                         BuildNotify notify, void* data, cl_int* status) {
  cl_int code = CL_SUCCESS;
  cl_program linked = create(status, [&](Call& call) {
    const auto program = new_program(context, count, list);
    require(input_count != 0 && inputs != nullptr);
    std::map<cl_device_id, std::vector<std::string>> objects;
    for (cl_program input : std::span(inputs, input_count)) {
      program->tells_arguments |= get<Program>(input)->tells_arguments;
      for (const auto& [device, build] : get<Program>(input)->builds) {
        if (can_be_linked(build.binary)) objects[device].push_back(build.binary);
      }
    }
    Devices devices;
    for (cl_device_id device : program->devices) {
      if (objects[device].empty()) continue;
      require(objects[device].size() == input_count, CL_INVALID_OPERATION);
      devices.push_back(device);
    }
    require(!devices.empty(), CL_INVALID_OPERATION);
    const Step step{CL_LINK_PROGRAM_FAILURE, CL_INVALID_LINKER_OPTIONS, options, notify, data};
    code = run_step(call, program, devices, step, [&](cl_device_id device, u32 architecture) {
      return link_objects(objects[device], step.options_text(), architecture);
    });
    // A link that failed still gives a program, for its log.
    require(code != CL_INVALID_LINKER_OPTIONS, code);
    return program->hand_out();
  });
  if (linked != nullptr && status != nullptr) *status = code;
  return linked;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info query, size_t room, void* out,
                        size_t* size) {
  return call([&](Call&) { describe(*get<Program>(program), query, {room, out, size}); });
}

cl_int clGetProgramBuildInfo(cl_program handle, cl_device_id device, cl_program_build_info query,
                             size_t room, void* out, size_t* size) {
  return call([&](Call&) {
    const auto program = get<Program>(handle);
    check_among(program->devices, device);
    const Program::Build& build = program->builds[device];
    const Reply reply{room, out, size};
    switch (query) {
      case CL_PROGRAM_BUILD_STATUS:
        return reply.number(build.status);
      case CL_PROGRAM_BUILD_OPTIONS:
        return reply.text(build.options);
      case CL_PROGRAM_BUILD_LOG:
        return reply.text(build.log);
      case CL_PROGRAM_BINARY_TYPE:
        return reply.number(type_of(build.binary));
      case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return reply.wide(0);
      default:
        refuse(CL_INVALID_VALUE);
    }
  });
}
