// What a program can ask and set of a pointer.

#include "common/pool.h"
#include "driver/call.h"
#include "driver/virtual_memory.h"

namespace warpsim::driver {
namespace {

using device::Allocation;
using device::MemoryKind;

template <class T>
void put(void* value, T answer) {
  *static_cast<T*>(value) = answer;
}

// Of memory that the GPU does not know, every attribute but the host's pointer is null.
void describe(Call& call, void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  const Allocation* known = call.system.memory().find(address);
  require(value != nullptr);
  const Allocation allocation = known == nullptr ? Allocation{} : *known;
  const bool is_host_visible = known == nullptr || !allocation.is_on_device();
  const bool is_managed = allocation.kind == MemoryKind::kManaged;
  const Range range = reservation_at(address).value_or(Range{allocation.address, allocation.bytes});
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return put(value, handle_of(owner_of(call, allocation)));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      if (known == nullptr) return put<u32>(value, 0);
      return put<u32>(value, allocation.is_on_host() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return put<u64>(value, known == nullptr ? 0 : address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return put<u64>(value, is_host_visible ? address : 0);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
      return put<u32>(value, is_managed || allocation.has_synchronous_copies ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
      return put(value, allocation.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return put<u32>(value, is_managed ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return put<int>(value, known == nullptr ? CU_DEVICE_INVALID : allocation.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return put(value, range.start);
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
      return put(value, allocation.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return put(value, range.bytes);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
      return put(value, allocation.bytes);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return put<u32>(value, known == nullptr ? 0 : 1);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      return put<u32>(value, known == nullptr ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE
                             : allocation.is_read_only
                                 ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ
                                 : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return put(value, pool_of(allocation.address));
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
      return put<u32>(value,
                      allocation.kind == MemoryKind::kDevice && allocation.owner != 0 ? 1 : 0);
    // No other kind of device can reach simulated memory.
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE:
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
      return put<u32>(value, 0);
    default:
      pass_on(CUDA_ERROR_INVALID_VALUE);
  }
}

const Allocation& allocation_at(Call& call, CUdeviceptr address,
                                CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  const Allocation* allocation = call.system.memory().find(address);
  require(allocation != nullptr, otherwise);
  return *allocation;
}

}  // namespace
}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return locked([=](Call& call) {
    const Allocation& allocation = allocation_at(call, address);
    require(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || !allocation.is_on_device());
    describe(call, value, attribute, address);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  return locked([=](Call& call) {
    require(attributes != nullptr && values != nullptr);
    for (unsigned i = 0; i < count; ++i) describe(call, values[i], attributes[i], address);
  });
}

CUresult cuPointerSetAttribute(const void* value, CUpointer_attribute attribute,
                               CUdeviceptr address) {
  return locked([=](Call& call) {
    require(value != nullptr && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
    call.system.memory().set_synchronous_copies(allocation_at(call, address).address,
                                                *static_cast<const bool*>(value));
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* bytes, CUdeviceptr address) {
  return locked([=](Call& call) {
    call.context();
    const Allocation& allocation = allocation_at(call, address, CUDA_ERROR_NOT_FOUND);
    output_if_wanted(start, allocation.address);
    output_if_wanted(bytes, allocation.bytes);
  });
}
