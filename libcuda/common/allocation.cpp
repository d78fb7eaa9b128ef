#include "common/allocation.h"

#include "common/capture.h"

namespace warpsim::cuda {

void allocate(Call& call, void** pointer, size_t bytes, device::MemoryKind kind, unsigned flags) {
  output(pointer) = nullptr;
  forbid_unsafe_call();
  const device::Allocation request{.bytes = bytes,
                                   .kind = kind,
                                   .device = call.device().index(),
                                   .flags = flags,
                                   .owner = call.context().id,
                                   .access = device::Access::kIfPeer};
  if (bytes != 0) *pointer = exec::host_pointer(call.system.memory().allocate(request));
}

void allocate_pinned(Call& call, void** pointer, size_t bytes, unsigned flags) {
  require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
  allocate(call, pointer, bytes, device::MemoryKind::kPinned, flags);
}

}  // namespace warpsim::cuda
