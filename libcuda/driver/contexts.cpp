// Primary and created contexts, each thread's stack of them, and their settings.
#include <bit>

#include "common/stream.h"
#include "driver/call.h"

namespace warpsim::driver {
namespace {

// By id.
std::map<u64, Context*>& created_contexts() {
  static auto* const all = new std::map<u64, Context*>;
  return *all;
}

u32 checked_flags(unsigned flags) {
  require((flags & ~CU_CTX_FLAGS_MASK) == 0 && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1);
  return flags;
}

void destroy_created(Call& call, Context& context) {
  require(!context.is_primary && context.is_active, CUDA_ERROR_INVALID_CONTEXT);
  destroy_context(call, context);
  if (current_context() == &context) set_current(nullptr);
}

int device_of_peer(CUcontext peer) {
  Call call;
  require(peer != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  return static_cast<int>(active_context(call, peer).device.index());
}

}  // namespace

Context& context_of(Call& call, CUcontext handle) {
  Context* context = handle == nullptr ? &call.context() : find_context(handle);
  require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  return *context;
}

Context* owner_of(Call& call, const device::Allocation& allocation) {
  if (allocation.owner == 0) return nullptr;
  const auto created = created_contexts().find(allocation.owner);
  return created != created_contexts().end()
             ? created->second
             : &primary_context(call.system.device(allocation.device));
}

Context& active_context(Call& call, CUcontext handle) {
  Context& context = context_of(call, handle);
  require(context.is_active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return context;
}

}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  return locked([=](Call& call) {
    Context& context = primary_context(call.system.device(device));
    output(handle) = handle_of(&context);
    context.is_active = true;
    ++context.retains;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return locked([=](Call& call) {
    Context& context = primary_context(call.system.device(device));
    require(context.retains != 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--context.retains == 0 && !context.is_retained_by_runtime) destroy_context(call, context);
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return locked(
      [=](Call& call) { destroy_context(call, primary_context(call.system.device(device))); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return locked([=](Call& call) {
    primary_context(call.system.device(device)).flags = checked_flags(flags);
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return locked([=](Call& call) {
    const Context& context = primary_context(call.system.device(device));
    output(flags) = context.flags;
    output(is_active) = context.is_active ? 1 : 0;
  });
}

extern "C" CUresult cuCtxCreate_v3(CUcontext* handle, CUexecAffinityParam* /*affinities*/,
                                   int affinity_count, unsigned flags, CUdevice device) {
  return locked([=](Call& call) {
    CUcontext& out = output(handle);
    require(affinity_count == 0, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
    Context& context = create_context(call.system.device(device), checked_flags(flags));
    created_contexts()[context.id] = &context;
    push_current(context);
    out = handle_of(&context);
  });
}

extern "C" CUresult cuCtxCreate_v2(CUcontext* handle, unsigned flags, CUdevice device) {
  return cuCtxCreate_v3(handle, nullptr, 0, flags, device);
}

CUresult cuCtxCreate(CUcontext* handle, CUctxCreateParams* how, unsigned flags, CUdevice device) {
  if (how == nullptr) return cuCtxCreate_v2(handle, flags, device);
  return guarded([=] {
    if (how->cigParams != nullptr)
      fail(Status::kNotSimulated, "contexts shared with graphics are not supported");
    pass_on(
        cuCtxCreate_v3(handle, how->execAffinityParams, how->numExecAffinityParams, flags, device));
  });
}

CUresult cuCtxDestroy(CUcontext handle) {
  return locked([=](Call& call) {
    require(handle != nullptr);
    destroy_created(call, context_of(call, handle));
  });
}

CUresult cuCtxAttach(CUcontext* handle, unsigned flags) {
  return locked([=](Call& call) {
    require(flags == 0);
    output(handle) = handle_of(&call.context());
    ++call.context().retains;
  });
}

CUresult cuCtxDetach(CUcontext handle) {
  return locked([=](Call& call) {
    Context& context = call.context();
    require(handle_of(&context) == handle, CUDA_ERROR_INVALID_CONTEXT);
    if (context.retains == 0) return destroy_created(call, context);
    --context.retains;
  });
}

CUresult cuCtxPushCurrent(CUcontext handle) {
  return locked([=](Call& call) {
    require(handle != nullptr);
    push_current(context_of(call, handle));
  });
}

CUresult cuCtxPopCurrent(CUcontext* handle) {
  return locked([=](Call&) {
    output_if_wanted(handle, handle_of(current_context()));
    require(current_context() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    set_current(nullptr);
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return locked(
      [=](Call& call) { set_current(handle == nullptr ? nullptr : &context_of(call, handle)); });
}

CUresult cuCtxGetCurrent(CUcontext* handle) {
  return locked([=](Call&) { output(handle) = handle_of(current_context()); });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext handle) {
  return locked([=](Call& call) { output(device) = active_context(call, handle).device.index(); });
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUresult cuCtxGetFlags(unsigned* flags) {
  return locked([=](Call& call) { output(flags) = call.context().flags; });
}

CUresult cuCtxSetFlags(unsigned flags) {
  return locked([=](Call& call) { call.context().flags = checked_flags(flags); });
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return locked([=](Call& call) { output(id) = active_context(call, handle).id; });
}

CUresult cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  constexpr unsigned kWithWidePointers = 3020;
  return locked([=](Call& call) {
    require(context_of(call, handle).is_active, CUDA_ERROR_INVALID_CONTEXT);
    output(version) = kWithWidePointers;
  });
}

SAME_AS(cuCtxSynchronize, cudaDeviceSynchronize)
SAME_AS(cuCtxGetLimit, cudaDeviceGetLimit)
SAME_AS(cuCtxSetLimit, cudaDeviceSetLimit)
SAME_AS(cuCtxGetCacheConfig, cudaDeviceGetCacheConfig)
SAME_AS(cuCtxSetCacheConfig, cudaDeviceSetCacheConfig)
SAME_AS(cuCtxGetSharedMemConfig, cudaDeviceGetSharedMemConfig)
SAME_AS(cuCtxSetSharedMemConfig, cudaDeviceSetSharedMemConfig)
SAME_AS(cuCtxGetStreamPriorityRange, cudaDeviceGetStreamPriorityRange)
SAME_AS(cuCtxResetPersistingL2Cache, cudaCtxResetPersistingL2Cache)

CUresult cuCtxSynchronize_v2(CUcontext handle) {
  return within(context_named(handle), cudaDeviceSynchronize);
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return guarded([=] { pass_on(cudaDeviceEnablePeerAccess(device_of_peer(peer), flags)); });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return guarded([=] { pass_on(cudaDeviceDisablePeerAccess(device_of_peer(peer))); });
}
