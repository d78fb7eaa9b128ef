// Choosing a device, its limits and flags, peers, and reset.
#include <cstdio>

#include "common/attributes.h"
#include "common/bus_id.h"
#include "common/capture.h"
#include "config/gpu.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

void check_flags(unsigned flags) {
  const unsigned schedule = flags & cudaDeviceScheduleMask;
  require((flags & ~cudaDeviceMask) == 0 && (schedule & (schedule - 1)) == 0);
}

// All of them, or none where the link has no atomics.
void report_atomics(unsigned* capabilities, const cudaAtomicOperation* operations, unsigned count,
                    bool are_native) {
  require(capabilities != nullptr && operations != nullptr && count != 0);
  for (unsigned i = 0; i < count; ++i) {
    require(static_cast<u32>(operations[i]) <= cudaAtomicOperationFloatMax);
    constexpr unsigned kScalars = cudaAtomicCapabilitySigned | cudaAtomicCapabilityUnsigned |
                                  cudaAtomicCapabilityReduction | cudaAtomicCapabilityScalar32 |
                                  cudaAtomicCapabilityScalar64;
    capabilities[i] = are_native ? kScalars : 0;
  }
}

void set_limit(Call& call, cudaLimit limit, u64 value) {
  device::Context& context = call.state();
  forbid_unsafe_call();
  limit_of(context, limit);
  if (limit == cudaLimitStackSize) {
    require(value <= gpu::kMostLocalPerThread);
    context.stack_bytes = round_up(value, 16);
    call.synchronise();
  } else if (limit == cudaLimitPrintfFifoSize) {
    require(!context.has_printed);
    context.printf_bytes = value;
  } else if (limit == cudaLimitMallocHeapSize) {
    require(!context.has_used_heap);
    context.heap.resize(value);
  } else if (limit == cudaLimitDevRuntimePendingLaunchCount) {
    context.launch_pool.limit = std::max(value, device::LaunchPool::kLeastLimit);
  } else if (limit == cudaLimitMaxL2FetchGranularity) {
    require(value <= 128);
    context.l2_fetch_bytes = value;
  } else {
    require(limit == cudaLimitPersistingL2CacheSize, cudaErrorNotPermitted);
    // The cache is set aside in tenths of the most that can be.
    const u64 most = attribute_of(context.device, cudaDevAttrMaxPersistingL2CacheSize);
    require(most != 0, cudaErrorUnsupportedLimit);
    require(value <= most);
    context.persisting_l2_bytes = round_up(value, most / 10);
  }
}

void require_two_devices(Call& call, int first, int second) {
  require(&call.system.device(first) != &call.system.device(second), cudaErrorInvalidDevice);
}

}  // namespace
}  // namespace warpsim::cudart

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

cudaError_t cudaInitDevice(int index, unsigned device_flags, unsigned flags) {
  return call([=](Call& call) {
    Context& context = primary_context(call.system.device(index));
    require(flags <= cudaInitDeviceFlagsAreValid);
    if (flags == cudaInitDeviceFlagsAreValid) {
      check_flags(device_flags);
      context.flags = device_flags;
    }
    context.is_active = context.is_retained_by_runtime = true;
  });
}

// Every device can be used, so the first one listed is.
cudaError_t cudaSetValidDevices(int* indices, int count) {
  return call([=](Call& call) {
    require(static_cast<u32>(count) <= call.system.device_count());
    for (const int index : list_of(indices, count)) call.system.device(index);
    this_thread().device = count == 0 ? 0 : indices[0];
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int room, int index) {
  return call([=](Call& call) {
    require(text != nullptr && room > 0);
    const std::string id = pci_bus_id_of(call.system.device(index));
    require(std::snprintf(text, room, "%s", id.c_str()) < room);
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* index, const char* text) {
  return call([=](Call& call) {
    require(index != nullptr && text != nullptr);
    const std::optional<BusId> place = BusId::parse(text);
    require(place.has_value());
    const std::string wanted =
        fmt::format("{:04X}:{:02X}:{:02X}.0", place->domain, place->bus, place->slot);
    // One past the last is an invalid device.
    int found = 0;
    while (pci_bus_id_of(call.system.device(found)) != wanted) ++found;
    *index = found;
  });
}

cudaError_t cudaGetDevice(int* index) {
  return call([=](Call& call) { output(index) = static_cast<int>(selected_device(call).index()); });
}

cudaError_t cudaDeviceSynchronize() {
  return call([](Call& call) {
    forbid_capture(call.context());
    call.synchronise();
    trim_pools();
  });
}

cudaError_t cudaDeviceReset() {
  return call([](Call& call) { destroy_context(call, primary_context(selected_device(call))); });
}

// The flags say how the host waits, which makes no difference here.
cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call([=](Call& call) {
    check_flags(flags);
    call.context().flags = flags;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call([=](Call& call) { output(flags) = call.context().flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return call([=](Call& call) {
    require(preference <= cudaFuncCachePreferEqual);
    call.state().cache_preference = static_cast<device::CachePreference>(preference);
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return call([=](Call& call) {
    output(preference) = static_cast<cudaFuncCache>(call.state().cache_preference);
  });
}

// Banks have had one width since Maxwell.
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* width) {
  return call([=](Call&) { output(width) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig width) {
  return call([=](Call&) { require(width <= cudaSharedMemBankSizeEightByte); });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call([=](Call& call) { output(value) = limit_of(call.state(), limit); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return call([=](Call& call) { set_limit(call, limit, value); });
}

// L2 learns of it with the next launch.
cudaError_t cudaCtxResetPersistingL2Cache() {
  return call([](Call& call) { ++call.state().persistence_resets; });
}

cudaError_t cudaDeviceGetHostAtomicCapabilities(unsigned* capabilities,
                                                const cudaAtomicOperation* operations,
                                                unsigned count, int index) {
  return call([=](Call& call) {
    report_atomics(
        capabilities, operations, count,
        attribute_of(call.system.device(index), cudaDevAttrHostNativeAtomicSupported) != 0);
  });
}

cudaError_t cudaDeviceGetP2PAtomicCapabilities(unsigned* capabilities,
                                               const cudaAtomicOperation* operations,
                                               unsigned count, int index, int peer) {
  return call([=](Call& call) {
    require_two_devices(call, index, peer);
    report_atomics(capabilities, operations, count, true);
  });
}

// All devices share one address space, as if one switch joined them.
cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int index,
                                      int peer) {
  return call([=](Call& call) {
    require_two_devices(call, index, peer);
    require(attribute >= cudaDevP2PAttrPerformanceRank &&
            attribute <= cudaDevP2PAttrOnlyPartialNativeAtomicSupported);
    output(value) = attribute >= cudaDevP2PAttrAccessSupported &&
                            attribute <= cudaDevP2PAttrCudaArrayAccessSupported
                        ? 1
                        : 0;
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
    require(&call.system.device(peer) != &call.device(), cudaErrorPeerAccessUnsupported);
    require(call.state().peers.insert(peer).second, cudaErrorPeerAccessAlreadyEnabled);
    call.system.memory().set_peer_access(call.device().index(), peer, true);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return call([=](Call& call) {
    require(call.state().peers.erase(call.system.device(peer).index()) != 0,
            cudaErrorPeerAccessNotEnabled);
    // Kernels that were launched with the access keep it.
    call.system.scheduler().wait(call.system.scheduler().end_of(call.device()));
    call.system.memory().set_peer_access(call.device().index(), peer, false);
  });
}

// These matter only with `--profile-from-start off`.
extern "C" cudaError_t cudaProfilerStart() {
  return call([](Call& call) { call.system.launch_policy().is_profiling = true; });
}

extern "C" cudaError_t cudaProfilerStop() {
  return call([](Call& call) { call.system.launch_policy().is_profiling = false; });
}
