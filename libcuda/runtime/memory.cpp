// Allocation, and what a program can ask of a pointer.
#include "common/stream.h"
#include "config/gpu.h"
#include "runtime/registry.h"

namespace warpsim::cudart {
namespace {

using device::Allocation;
using device::MemoryKind;
using exec::address_of;

void allocate(Call& call, void** pointer, size_t bytes, MemoryKind kind, unsigned flags = 0) {
  output(pointer) = nullptr;
  const Allocation request{.bytes = bytes,
                           .kind = kind,
                           .device = call.device().index(),
                           .flags = flags,
                           .owner = call.context().id};
  if (bytes != 0) *pointer = exec::host_pointer(call.system.memory().allocate(request));
}

// The allocation that starts at `pointer`, if it is of one of the two kinds.
const Allocation& start_of(Call& call, const void* pointer, MemoryKind kind, MemoryKind other_kind,
                           cudaError_t otherwise) {
  const Allocation* allocation = call.system.memory().find(address_of(pointer));
  require(allocation != nullptr && allocation->address == address_of(pointer) &&
              !allocation->survives_reset &&
              (allocation->kind == kind || allocation->kind == other_kind),
          otherwise);
  return *allocation;
}

// Work in flight may still use the memory, so this waits for it.
void release(Call& call, const void* pointer, MemoryKind kind, MemoryKind other_kind,
             cudaError_t otherwise = cudaErrorInvalidValue) {
  call.system.wait_for_all();
  call.device();
  if (pointer != nullptr)
    call.system.memory().release(start_of(call, pointer, kind, other_kind, otherwise).address);
}

const Allocation& host_allocation(Call& call, const void* pointer) {
  const Allocation* allocation = call.system.memory().find(address_of(pointer));
  require(allocation != nullptr && allocation->is_on_host());
  return *allocation;
}

// Managed memory never moves here, so advice and prefetches have only to be valid.
void check_managed(Call& call, const void* pointer, size_t bytes) {
  const Allocation* allocation = call.system.memory().find(address_of(pointer));
  require(allocation != nullptr && allocation->kind == MemoryKind::kManaged &&
          bytes <= allocation->address + allocation->bytes - address_of(pointer));
}

void check_location(Call& call, cudaMemLocation location) {
  require(location.type != cudaMemLocationTypeInvalid);
  if (location.type == cudaMemLocationTypeDevice) call.system.device(location.id);
}

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return call([=](Call& call) { allocate(call, pointer, bytes, MemoryKind::kDevice); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return call([=](Call& call) {
    constexpr size_t kPitchAlignment = 512;
    require(u128{width} * height < u64{1} << 60, cudaErrorMemoryAllocation);
    output(pitch) = round_up(width, kPitchAlignment);
    allocate(call, pointer, *pitch * height, MemoryKind::kDevice);
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return call([=](Call& call) {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate(call, pointer, bytes, MemoryKind::kManaged);
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return call([=](Call& call) {
    require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    allocate(call, pointer, bytes, MemoryKind::kPinned, flags);
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return call([=](Call& call) {
    call.stream(stream);
    allocate(call, pointer, bytes, MemoryKind::kDevice);
  });
}

cudaError_t cudaFree(void* pointer) {
  return call(
      [=](Call& call) { release(call, pointer, MemoryKind::kDevice, MemoryKind::kManaged); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return call(
      [=](Call& call) { release(call, pointer, MemoryKind::kPinned, MemoryKind::kPinned); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t handle) {
  return call([=](Call& call) {
    const std::shared_ptr<Stream> stream = call.stream(handle);
    if (pointer == nullptr) return;
    const u64 address =
        start_of(call, pointer, MemoryKind::kDevice, MemoryKind::kDevice, cudaErrorInvalidValue)
            .address;
    device::Command command;
    command.transfer = [&memory = call.system.memory(), address] {
      if (memory.find(address) != nullptr) memory.release(memory.find(address)->address);
    };
    submit(call, stream, std::move(command));
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return call([=](Call& call) {
    require(pointer != nullptr && bytes != 0);
    call.system.memory().allocate({address_of(pointer), bytes, MemoryKind::kRegistered,
                                   call.device().index(), flags, false, call.context().id});
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return call([=](Call& call) {
    require(pointer != nullptr);
    release(call, pointer, MemoryKind::kRegistered, MemoryKind::kRegistered,
            cudaErrorHostMemoryNotRegistered);
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return call([=](Call& call) {
    require(flags == 0);
    host_allocation(call, on_host);
    output(on_device) = on_host;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return call([=](Call& call) {
    output(flags) = host_allocation(call, pointer).flags | cudaHostAllocMapped;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return call([=](Call& call) {
    if (free != nullptr) *free = call.system.memory().free_bytes(call.device().index());
    if (total != nullptr) *total = call.device().config()[gpu::kDramSize].count;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call([=](Call& call) {
    cudaPointerAttributes& out = output(attributes) = {};
    const Allocation* allocation = call.system.memory().find(address_of(pointer));
    const bool is_on_device = allocation != nullptr && allocation->is_on_device();
    out.device = allocation == nullptr ? cudaInvalidDeviceId : static_cast<int>(allocation->device);
    out.devicePointer = allocation == nullptr ? nullptr : const_cast<void*>(pointer);
    out.hostPointer = is_on_device ? nullptr : const_cast<void*>(pointer);
    out.type = allocation == nullptr      ? cudaMemoryTypeUnregistered
               : is_on_device             ? cudaMemoryTypeDevice
               : allocation->is_on_host() ? cudaMemoryTypeHost
                                          : cudaMemoryTypeManaged;
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return call([=](Call& call) {
    output(pointer) = exec::host_pointer(find_variable(call, symbol).address);
  });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call([=](Call& call) { output(bytes) = find_variable(call, symbol).bytes; });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream) {
  return call([=](Call& call) {
    require(flags == 0);
    check_managed(call, pointer, bytes);
    check_location(call, location);
    submit(call, call.stream(stream), {});
  });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                          cudaMemLocation location) {
  return call([=](Call& call) {
    require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
    check_managed(call, pointer, bytes);
    if (advice > cudaMemAdviseUnsetReadMostly && advice != cudaMemAdviseUnsetPreferredLocation)
      check_location(call, location);
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes,
                                     unsigned /*flags*/) {
  return call([=](Call& call) {
    check_managed(call, pointer, bytes);
    submit(call, call.stream(stream), {});
  });
}

// It only fills in a structure, and so cannot be left to return "not supported".
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}
