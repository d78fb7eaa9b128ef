// Allocation, and what a program can ask of a pointer.
#include "common/allocation.h"
#include "common/capture.h"
#include "common/registry.h"
#include "config/gpu.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

using device::Allocation;
using device::MemoryKind;
using exec::address_of;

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
  call.device();
  forbid_unsafe_call();
  if (pointer == nullptr) return;
  if (kind == MemoryKind::kDevice && free_now(call, address_of(pointer))) return;
  start_of(call, pointer, kind, other_kind, otherwise);
  call.system.wait_for_all();
  call.device();
  // Another thread may have freed it meanwhile.
  call.system.memory().release(start_of(call, pointer, kind, other_kind, otherwise).address);
}

const Allocation& host_allocation(Call& call, const void* pointer) {
  const Allocation* allocation = call.system.memory().find(address_of(pointer));
  require(allocation != nullptr && allocation->is_on_host());
  return *allocation;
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
    output(pitch) = height == 0 ? 0 : round_up(width, kPitchAlignment);
    allocate(call, pointer, *pitch * height, MemoryKind::kDevice);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  if (pointer == nullptr) return cudaMalloc(nullptr, 0);
  const size_t rows = std::min<u128>(u128{extent.height} * extent.depth, SIZE_MAX);
  *pointer = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, rows);
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return call([=](Call& call) {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate(call, pointer, bytes, MemoryKind::kManaged);
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return call([=](Call& call) {
    // NVIDIA's runtime does not pass on that it is to be portable.
    allocate_pinned(call, pointer, bytes, flags & ~cudaHostAllocPortable);
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaFree(void* pointer) {
  return call(
      [=](Call& call) { release(call, pointer, MemoryKind::kDevice, MemoryKind::kManaged); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return call(
      [=](Call& call) { release(call, pointer, MemoryKind::kPinned, MemoryKind::kPinned); });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return call([=](Call& call) {
    constexpr unsigned kKnownFlags = cudaHostRegisterPortable | cudaHostRegisterMapped |
                                     cudaHostRegisterIoMemory | cudaHostRegisterReadOnly;
    require(pointer != nullptr && bytes != 0 && (flags & ~kKnownFlags) == 0);
    const Allocation* known = call.system.memory().find(address_of(pointer));
    require(known == nullptr || known->kind == MemoryKind::kRegistered);
    forbid_unsafe_call();
    call.system.memory().allocate({.address = address_of(pointer),
                                   .bytes = bytes,
                                   .kind = MemoryKind::kRegistered,
                                   .device = call.device().index(),
                                   .flags = flags & cudaHostRegisterPortable,
                                   .owner = call.context().id,
                                   .is_read_only = (flags & cudaHostRegisterReadOnly) != 0});
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return call([=](Call& call) {
    require(pointer != nullptr);
    release(call, pointer, MemoryKind::kRegistered, MemoryKind::kRegistered,
            call.system.memory().find(address_of(pointer)) == nullptr
                ? cudaErrorHostMemoryNotRegistered
                : cudaErrorInvalidValue);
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
    const Allocation* allocation = call.system.memory().find(address_of(pointer));
    require(allocation != nullptr && !allocation->is_on_device());
    output(flags) = allocation->flags | cudaHostAllocMapped;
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

// It only fills in a structure, and so cannot be left to return "not supported".
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}
