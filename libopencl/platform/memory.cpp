// Makes buffers, and holds what they share with images.
#include "platform/memory.h"

#include <bit>
#include <cstring>

#include "device/textures.h"

namespace warpsim::opencl {
namespace {

constexpr cl_mem_flags kKernelAccess = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags kHostAccess =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags kHostMemory =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

device::AddressSpace& address_space() { return device::System::of_process().memory(); }

void describe(const Memory& memory, cl_mem_info query, const Reply& reply) {
  switch (query) {
    case CL_MEM_TYPE:
      return reply.number(memory.type);
    case CL_MEM_FLAGS:
      return reply.wide(memory.flags);
    case CL_MEM_SIZE:
      return reply.wide(memory.bytes);
    case CL_MEM_HOST_PTR:
      return reply.handle(memory.host_pointer);
    case CL_MEM_MAP_COUNT:
      return reply.number(memory.mappings.size());
    case CL_MEM_REFERENCE_COUNT:
      return reply.number(memory.references());
    case CL_MEM_CONTEXT:
      return reply.handle(memory.context->handle());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return reply.handle(memory.parent ? memory.parent->handle() : nullptr);
    case CL_MEM_OFFSET:
      return reply.wide(memory.offset);
    case CL_MEM_USES_SVM_POINTER:
      return reply.number(memory.address == address_of(memory.host_pointer));
    case CL_MEM_PROPERTIES:
      return reply.list(memory.properties);
    default:
      refuse(CL_INVALID_VALUE);
  }
}

}  // namespace

Memory::~Memory() {
  if (device::find_object(address_space(), kernel_handle) != nullptr)
    device::destroy_object(address_space(), kernel_handle);
  if (!parent && address != address_of(host_pointer) && address != 0)
    address_space().release(address);
  if (staging != 0) address_space().release(staging);
}

void Memory::check_host_access(cl_map_flags access) const {
  const bool reads = (access & CL_MAP_READ) != 0;
  const bool writes = (access & ~cl_map_flags{CL_MAP_READ}) != 0;
  const cl_mem_flags forbidden = CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : 0) |
                                 (writes ? CL_MEM_HOST_READ_ONLY : 0);
  require((flags & forbidden) == 0, CL_INVALID_OPERATION);
}

u64 Memory::host_address() {
  if (host_pointer != nullptr) return address_of(host_pointer);
  if (parent) return parent->host_address() + offset;
  if (staging == 0) {
    staging = address_space().allocate(
        {.bytes = bytes, .kind = device::MemoryKind::kPinned, .survives_reset = true});
  }
  return staging;
}

void check_flags(cl_mem_flags flags) {
  require((flags & ~(kKernelAccess | kHostAccess | kHostMemory)) == 0);
  require(std::popcount(flags & kKernelAccess) <= 1 && std::popcount(flags & kHostAccess) <= 1);
  require((flags & CL_MEM_USE_HOST_PTR) == 0 || (flags & kHostMemory) == CL_MEM_USE_HOST_PTR);
}

std::shared_ptr<Memory> new_memory(cl_context context, const cl_mem_properties* properties,
                                   cl_mem_flags flags, void* host) {
  auto memory = std::make_shared<Memory>();
  memory->context = get<Context>(context);
  memory->properties = property_list(properties, CL_INVALID_PROPERTY);
  require(memory->properties.size() <= 1, CL_INVALID_PROPERTY);
  check_flags(flags);
  require((host != nullptr) == ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0),
          CL_INVALID_HOST_PTR);
  memory->flags = flags;
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) memory->host_pointer = host;
  return memory;
}

void allocate(Call& call, Memory& memory, u64 bytes) {
  const device::Device& home = memory.context->home();
  require(bytes != 0 && bytes <= largest_allocation(home),
          memory.is_image() ? CL_INVALID_IMAGE_SIZE : CL_INVALID_BUFFER_SIZE);
  if (memory.flags == 0) memory.flags = CL_MEM_READ_WRITE;
  memory.bytes = bytes;
  // A buffer over shared virtual memory is that memory.
  const u64 host = address_of(memory.host_pointer);
  const device::Allocation* own = call.system.memory().find(host);
  if (own != nullptr && !memory.is_image() &&
      memory.context->shared_allocations.contains(own->address)) {
    require(lies_within(host - own->address, bytes, own->bytes), CL_INVALID_BUFFER_SIZE);
    memory.address = host;
    return;
  }
  // A CUDA reset in the same process must not take it away.
  memory.address = call.system.memory().allocate(
      {.bytes = bytes, .device = home.index(), .survives_reset = true});
}

void share(Memory& memory, const std::shared_ptr<Memory>& parent, u64 offset, u64 bytes) {
  require((memory.flags & kHostMemory) == 0);
  for (const cl_mem_flags group : {kKernelAccess, kHostAccess, kHostMemory}) {
    const cl_mem_flags own = memory.flags & group;
    const cl_mem_flags inherited = parent->flags & group;
    // A view may only narrow what its parent allows.
    require(own == 0 || own == inherited || own == CL_MEM_HOST_NO_ACCESS || inherited == 0 ||
            inherited == CL_MEM_READ_WRITE);
    if (own == 0) memory.flags |= inherited;
  }
  memory.parent = parent;
  memory.offset = offset;
  memory.address = parent->address + offset;
  memory.bytes = bytes;
  if (parent->host_pointer != nullptr)
    memory.host_pointer = static_cast<std::byte*>(parent->host_pointer) + offset;
}

}  // namespace warpsim::opencl

using namespace warpsim;
using namespace warpsim::opencl;

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties* properties,
                                    cl_mem_flags flags, size_t bytes, void* host, cl_int* status) {
  return create(status, [&](Call& call) {
    const auto buffer = new_memory(context, properties, flags, host);
    allocate(call, *buffer, bytes);
    if (host != nullptr) {
      std::memmove(exec::host_pointer(buffer->address), host, bytes);
      buffer->context->home().note_write(buffer->address, bytes);
      if (observe::Observer* observer = call.system.observer())
        observer->on_write({buffer->address, exec::address_of(host), bytes});
    }
    return buffer->hand_out();
  });
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                      cl_int* status) {
  return clCreateBufferWithProperties(context, nullptr, flags, bytes, host, status);
}

cl_mem clCreateSubBuffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* description, cl_int* status) {
  return create(status, [&](Call&) {
    const auto parent = get<Memory>(handle);
    require(!parent->is_image() && !parent->parent, CL_INVALID_MEM_OBJECT);
    require(type == CL_BUFFER_CREATE_TYPE_REGION && description != nullptr);
    require((flags & kHostMemory) == 0);
    const auto [offset, bytes] = *static_cast<const cl_buffer_region*>(description);
    require(bytes != 0, CL_INVALID_BUFFER_SIZE);
    require(lies_within(offset, bytes, parent->bytes));
    require(offset % kBaseAlignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    const auto part = new_memory(parent->context->handle(), nullptr, flags, nullptr);
    share(*part, parent, offset, bytes);
    return part->hand_out();
  });
}

cl_int clRetainMemObject(cl_mem memory) { return retain<Memory>(memory); }
cl_int clReleaseMemObject(cl_mem memory) { return release<Memory>(memory); }

cl_int clGetMemObjectInfo(cl_mem memory, cl_mem_info query, size_t room, void* out, size_t* size) {
  return call([&](Call&) { describe(*get<Memory>(memory), query, {room, out, size}); });
}

cl_int clSetMemObjectDestructorCallback(cl_mem handle, void(CL_CALLBACK* notify)(cl_mem, void*),
                                        void* data) {
  return call([&](Call&) {
    const auto memory = get<Memory>(handle);
    require(notify != nullptr);
    memory->destructor_callbacks.all.emplace_back([=] { notify(handle, data); });
  });
}
