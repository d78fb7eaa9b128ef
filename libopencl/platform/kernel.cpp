// Kernel objects and their arguments.
#include <algorithm>
#include <cstring>

#include "platform/memory.h"
#include "platform/program.h"

namespace warpsim::opencl {
namespace {

using Kind = Parameter::Kind;

Kernel::Argument argument_of(const void* value, std::size_t bytes) {
  const auto* const start = static_cast<const std::byte*>(value);
  return {true, {start, start + bytes}};
}

Kernel::Argument argument_of(u64 value) { return argument_of(&value, sizeof value); }

template <class Handle>
Handle handle_in(const void* value, std::size_t bytes) {
  require(bytes == sizeof(void*), CL_INVALID_ARG_SIZE);
  Handle handle = nullptr;
  if (value != nullptr) std::memcpy(static_cast<void*>(&handle), value, bytes);
  return handle;
}

Kernel::Argument memory_argument(const Kernel& kernel, const Parameter& parameter, cl_mem handle) {
  const bool wants_image = parameter.kind == Kind::kImage;
  if (handle == nullptr && !wants_image) return argument_of(0);
  const auto memory = get<Memory>(handle);
  require(memory->is_image() == wants_image && memory->context == kernel.context,
          CL_INVALID_MEM_OBJECT);
  const cl_mem_flags opposite =
      parameter.access == CL_KERNEL_ARG_ACCESS_READ_ONLY ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY;
  require(!wants_image || (memory->flags & opposite) == 0, CL_INVALID_ARG_VALUE);
  Kernel::Argument argument = argument_of(wants_image ? memory->kernel_handle : memory->address);
  argument.memory = memory;
  return argument;
}

Kernel::Argument checked_argument(const Kernel& kernel, const Parameter& parameter,
                                  const void* value, std::size_t bytes) {
  require(parameter.kind == Kind::kBuffer || (value == nullptr) == (parameter.kind == Kind::kLocal),
          CL_INVALID_ARG_VALUE);
  switch (parameter.kind) {
    case Kind::kValue:
      require(bytes == parameter.bytes, CL_INVALID_ARG_SIZE);
      return argument_of(value, bytes);
    case Kind::kLocal:
      require(bytes != 0, CL_INVALID_ARG_SIZE);
      return {.is_set = true, .local_bytes = bytes};
    case Kind::kSampler:
      return argument_of(get<Sampler>(handle_in<cl_sampler>(value, bytes))->kernel_handle());
    default:
      return memory_argument(kernel, parameter, handle_in<cl_mem>(value, bytes));
  }
}

const Parameter& parameter_at(const Kernel& kernel, cl_uint index) {
  require(index < kernel.arguments.size(), CL_INVALID_ARG_INDEX);
  return kernel.signature.parameters[index];
}

bool is_alike_everywhere(const Program& program, const Signature& kernel) {
  return std::ranges::all_of(program.builds, [&kernel](const auto& entry) {
    const std::shared_ptr<Executable>& executable = entry.second.executable;
    const Signature* other = executable ? executable->find(kernel.name) : &kernel;
    return other != nullptr && other->parameters == kernel.parameters;
  });
}

void describe_on_device(const Kernel& kernel, cl_device_id device, cl_kernel_work_group_info query,
                        const Reply& reply) {
  const std::vector<u64>& required = kernel.signature.required_group;
  if (query == CL_KERNEL_COMPILE_WORK_GROUP_SIZE) return reply.list(required);
  if (query == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE) return reply.wide(exec::kWarpSize);
  const auto code = [&]() -> const exec::Kernel& { return *kernel.function(device).kernel; };
  switch (query) {
    case CL_KERNEL_WORK_GROUP_SIZE:
      return reply.wide(
          std::min<u64>(device->simulated->most_threads(code()),
                        std::max(kUsualGroup, required[0] * required[1] * required[2])));
    case CL_KERNEL_LOCAL_MEM_SIZE:
      return reply.wide(code().static_shared_bytes + LocalLayout(kernel, code()).bytes);
    case CL_KERNEL_PRIVATE_MEM_SIZE:
      return reply.wide(code().local_bytes);
    default:
      refuse(CL_INVALID_VALUE);
  }
}

}  // namespace

Kernel::Kernel(const std::shared_ptr<Program>& of, Signature with)
    : program(of),
      context(of->context),
      signature(std::move(with)),
      arguments(signature.parameters.size()) {
  ++program->kernel_objects;
}

Kernel::~Kernel() { --program->kernel_objects; }

std::shared_ptr<Executable> Kernel::executable(cl_device_id device) const {
  const auto build = program->builds.find(device);
  require(build != program->builds.end() && build->second.executable,
          CL_INVALID_PROGRAM_EXECUTABLE);
  return build->second.executable;
}

device::Module::Function& Kernel::function(cl_device_id device) const {
  return executable(device)->function(signature.name);
}

LocalLayout::LocalLayout(const Kernel& kernel, const exec::KernelInterface& code)
    : offsets(kernel.arguments.size()) {
  u64 end = code.dynamic_shared_start;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    if (kernel.arguments[i].local_bytes == 0) continue;
    // A `local void*` has no alignment of its own, and programs cast it to vectors.
    const u32 stated = code.parameters[i].pointee_alignment;
    offsets[i] = round_up(end, stated > 1 ? stated : 16);
    end = offsets[i] + std::min(kernel.arguments[i].local_bytes, u64{1} << 40);
  }
  bytes = end - code.dynamic_shared_start;
}

}  // namespace warpsim::opencl

using namespace warpsim;
using namespace warpsim::opencl;

cl_kernel clCreateKernel(cl_program handle, const char* name, cl_int* status) {
  return create(status, [&](Call&) {
    const auto program = get<Program>(handle);
    const Executable& executable = program->some_executable();
    require(name != nullptr);
    const Signature* signature = executable.find(name);
    require(signature != nullptr, CL_INVALID_KERNEL_NAME);
    require(is_alike_everywhere(*program, *signature), CL_INVALID_KERNEL_DEFINITION);
    return std::make_shared<Kernel>(program, *signature)->hand_out();
  });
}

cl_int clCreateKernelsInProgram(cl_program handle, cl_uint room, cl_kernel* list, cl_uint* count) {
  return call([&](Call&) {
    const auto program = get<Program>(handle);
    std::vector<Signature> all = program->some_executable().kernels();
    std::erase_if(all, [&](const Signature& each) { return !is_alike_everywhere(*program, each); });
    require(list == nullptr || room >= all.size());
    for (std::size_t i = 0; list != nullptr && i < all.size(); ++i)
      list[i] = std::make_shared<Kernel>(program, all[i])->hand_out();
    if (count != nullptr) *count = all.size();
  });
}

cl_kernel clCloneKernel(cl_kernel handle, cl_int* status) {
  return create(status, [&](Call&) {
    const auto original = get<Kernel>(handle);
    const auto clone = std::make_shared<Kernel>(original->program, original->signature);
    clone->arguments = original->arguments;
    return clone->hand_out();
  });
}

cl_int clRetainKernel(cl_kernel kernel) { return retain<Kernel>(kernel); }
cl_int clReleaseKernel(cl_kernel kernel) { return release<Kernel>(kernel); }

cl_int clSetKernelArg(cl_kernel handle, cl_uint index, size_t bytes, const void* value) {
  return call([&](Call&) {
    const auto kernel = get<Kernel>(handle);
    const Parameter& parameter = parameter_at(*kernel, index);
    kernel->arguments[index] = checked_argument(*kernel, parameter, value, bytes);
  });
}

cl_int clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void* pointer) {
  return call([&](Call&) {
    const auto kernel = get<Kernel>(handle);
    require(parameter_at(*kernel, index).kind == Kind::kBuffer, CL_INVALID_ARG_VALUE);
    kernel->arguments[index] = argument_of(address_of(pointer));
  });
}

// A kernel reaches every shared allocation, whether or not it is listed.
cl_int clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info what, size_t bytes,
                           const void* value) {
  return call([&](Call&) {
    get<Kernel>(handle);
    if (what == CL_KERNEL_EXEC_INFO_SVM_PTRS)
      return require(bytes % sizeof(void*) == 0 && (value != nullptr || bytes == 0));
    require(what == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && value != nullptr &&
            bytes == sizeof(cl_bool));
    require(*static_cast<const cl_bool*>(value) == CL_FALSE, CL_INVALID_OPERATION);
  });
}

cl_int clGetKernelInfo(cl_kernel handle, cl_kernel_info query, size_t room, void* out,
                       size_t* size) {
  return call([&](Call&) {
    const auto kernel = get<Kernel>(handle);
    const Reply reply{room, out, size};
    switch (query) {
      case CL_KERNEL_FUNCTION_NAME:
        return reply.text(kernel->signature.name);
      case CL_KERNEL_NUM_ARGS:
        return reply.number(kernel->arguments.size());
      case CL_KERNEL_REFERENCE_COUNT:
        return reply.number(kernel->references());
      case CL_KERNEL_CONTEXT:
        return reply.handle(kernel->context->handle());
      case CL_KERNEL_PROGRAM:
        return reply.handle(kernel->program->handle());
      case CL_KERNEL_ATTRIBUTES:
        return reply.text(kernel->signature.attributes);
      default:
        refuse(CL_INVALID_VALUE);
    }
  });
}

cl_int clGetKernelArgInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info query, size_t room,
                          void* out, size_t* size) {
  return call([&](Call&) {
    const auto kernel = get<Kernel>(handle);
    const Parameter& parameter = parameter_at(*kernel, index);
    require(kernel->program->tells_arguments && !parameter.name.empty(),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    const Reply reply{room, out, size};
    switch (query) {
      case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return reply.number(parameter.space);
      case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return reply.number(parameter.access);
      case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return reply.wide(parameter.qualifiers);
      case CL_KERNEL_ARG_TYPE_NAME:
        return reply.text(parameter.type);
      case CL_KERNEL_ARG_NAME:
        return reply.text(parameter.name);
      default:
        refuse(CL_INVALID_VALUE);
    }
  });
}

cl_int clGetKernelWorkGroupInfo(cl_kernel handle, cl_device_id device,
                                cl_kernel_work_group_info query, size_t room, void* out,
                                size_t* size) {
  return call([&](Call&) {
    const auto kernel = get<Kernel>(handle);
    const Devices& devices = kernel->program->devices;
    if (device == nullptr && devices.size() == 1) device = devices[0];
    check_among(devices, device);
    describe_on_device(*kernel, device, query, {room, out, size});
  });
}
