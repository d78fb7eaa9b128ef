// Choosing a device, its limits and flags, peers, and reset.
#include "common/context.h"
#include "config/gpu.h"
#include "runtime/call.h"

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaDriverGetVersion(int* version) {
  return call([=](Call&) { output(version) = CUDART_VERSION; });
}

cudaError_t cudaRuntimeGetVersion(int* version) { return cudaDriverGetVersion(version); }

cudaError_t cudaGetDeviceCount(int* count) {
  return call([=](Call& call) { output(count) = static_cast<int>(call.system.device_count()); });
}

cudaError_t cudaSetDevice(int index) {
  return call([=](Call& call) {
    set_current(&primary_context(call.system.device(index)));
    this_thread().device = index;
    call.context();
  });
}

cudaError_t cudaGetDevice(int* index) {
  return call([=](Call& call) { output(index) = static_cast<int>(selected_device(call).index()); });
}

cudaError_t cudaDeviceSynchronize() {
  return call([](Call& call) { call.synchronise(call.device()); });
}

cudaError_t cudaDeviceReset() {
  return call([](Call& call) { destroy_context(call, primary_context(selected_device(call))); });
}

// The flags say how the host waits, which makes no difference here.
cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call([=](Call& call) {
    require((flags & ~cudaDeviceMask) == 0);
    call.context().flags = flags;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call([=](Call& call) { output(flags) = call.context().flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return call([=](Call& call) {
    require(preference <= cudaFuncCachePreferEqual);
    call.device().context().cache_preference = preference;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return call([=](Call& call) {
    output(preference) = static_cast<cudaFuncCache>(call.device().context().cache_preference);
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call([=](Call& call) {
    const device::Device::Context& context = call.device().context();
    switch (limit) {
      case cudaLimitStackSize:
        output(value) = context.stack_bytes;
        return;
      case cudaLimitPrintfFifoSize:
        output(value) = context.printf_bytes;
        return;
      case cudaLimitMallocHeapSize:
        output(value) = context.heap.size();
        return;
      default:
        fail(Status::kNotSimulated, "device limit {} is not supported", static_cast<int>(limit));
    }
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return call([=](Call& call) {
    device::Device::Context& context = call.device().context();
    switch (limit) {
      case cudaLimitStackSize:
        require(value <= gpu::kMostLocalPerThread);
        context.stack_bytes = round_up(value, 16);
        return;
      case cudaLimitPrintfFifoSize:
        context.printf_bytes = value;
        return;
      case cudaLimitMallocHeapSize:
        return context.heap.resize(value);
      default:
        fail(Status::kNotSimulated, "device limit {} is not supported", static_cast<int>(limit));
    }
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int index, int peer) {
  return call([=](Call& call) {
    output(can_access) = &call.system.device(index) != &call.system.device(peer) ? 1 : 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return call([=](Call& call) {
    require(flags == 0);
    require(&call.system.device(peer) != &call.device(), cudaErrorInvalidDevice);
    require(call.device().context().peers.insert(peer).second, cudaErrorPeerAccessAlreadyEnabled);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return call([=](Call& call) {
    require(call.device().context().peers.erase(call.system.device(peer).index()) != 0,
            cudaErrorPeerAccessNotEnabled);
  });
}

// As on hardware when no profiler is attached, these do nothing.
extern "C" cudaError_t cudaProfilerStart() { return cudaSuccess; }
extern "C" cudaError_t cudaProfilerStop() { return cudaSuccess; }
