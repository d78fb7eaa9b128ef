// Sharing memory, pools and events between processes.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "common/pool.h"
#include "common/sharing.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

template <class Handle>
void write_ticket(Handle* handle, const Ticket& ticket) {
  static_assert(sizeof(Ticket) <= sizeof(Handle));
  output(handle) = {};
  std::memcpy(handle, &ticket, sizeof ticket);
}

template <class Handle>
Ticket ticket_in(const Handle& handle) {
  Ticket ticket;
  std::memcpy(static_cast<void*>(&ticket), &handle, sizeof ticket);
  return ticket;
}

void require_file_handle(cudaMemAllocationHandleType type, unsigned flags) {
  if (type == cudaMemHandleTypeFabric)
    fail(Status::kNotSimulated, "fabric handles are not supported");
  require(type == cudaMemHandleTypePosixFileDescriptor && flags == 0);
}

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  return call(
      [=](Call& call) { write_ticket(handle, export_memory(call, exec::address_of(pointer))); });
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned flags) {
  return call([&](Call& call) {
    require(pointer != nullptr && flags <= cudaIpcMemLazyEnablePeerAccess);
    *pointer = exec::host_pointer(import_memory(call, ticket_in(handle)));
  });
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
  return call([=](Call& call) {
    call.system.wait_for_all();
    require(take_import(exec::address_of(pointer)) != nullptr);
  });
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t event) {
  return call([=](Call&) {
    const std::shared_ptr<SharedEvent>& shared = Events::all()[event]->shared;
    require(shared != nullptr, cudaErrorInvalidResourceHandle);
    write_ticket(handle, shared->ticket());
  });
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t handle) {
  return call([&](Call& call) {
    require(event != nullptr);
    const cuda::Event opened{call.device(), &call.state(), false,
                             std::make_shared<SharedEvent>(ticket_in(handle))};
    *event = Events::all().add(std::make_shared<cuda::Event>(opened), &call.context());
  });
}

// Allocations are shared one by one, so the pool's file holds only its properties.
cudaError_t cudaMemPoolExportToShareableHandle(void* handle, cudaMemPool_t pool,
                                               cudaMemAllocationHandleType type, unsigned flags) {
  return call([=](Call&) {
    require_file_handle(type, flags);
    const cudaMemPoolProps& properties = Pools::all()[pool]->properties;
    require(handle != nullptr && (properties.handleTypes & type) != 0);
    const int file = *static_cast<int*>(handle) = memfd_create("warpsim pool", MFD_CLOEXEC);
    require(write(file, &properties, sizeof properties) == sizeof properties,
            cudaErrorOperatingSystem);
  });
}

cudaError_t cudaMemPoolImportFromShareableHandle(cudaMemPool_t* pool, void* handle,
                                                 cudaMemAllocationHandleType type, unsigned flags) {
  return call([=](Call& call) {
    require_file_handle(type, flags);
    cudaMemPoolProps properties{};
    const auto file = static_cast<int>(exec::address_of(handle));
    require(pool != nullptr && pread(file, &properties, sizeof properties, 0) == sizeof properties);
    *pool = create_pool(call, properties)->handle;
  });
}

cudaError_t cudaMemPoolExportPointer(cudaMemPoolPtrExportData* data, void* pointer) {
  return call([=](Call& call) {
    const u64 address = exec::address_of(pointer);
    require(Pools::all()[pool_of(address)]->properties.handleTypes != cudaMemHandleTypeNone);
    write_ticket(data, export_memory(call, address));
  });
}

cudaError_t cudaMemPoolImportPointer(void** pointer, cudaMemPool_t pool,
                                     cudaMemPoolPtrExportData* data) {
  return call([=](Call& call) {
    require(pointer != nullptr && Pools::all().find(pool) != nullptr);
    *pointer = exec::host_pointer(import_memory(call, ticket_in(output(data))));
  });
}
