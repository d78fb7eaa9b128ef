// Memory pools, and allocation in a stream's order.
#include "common/pool.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

cudaMemLocation on_device(Call& call, int index) {
  return {cudaMemLocationTypeDevice, static_cast<int>(call.system.device(index).index())};
}

void get_figure(const Watermark& figure, bool is_high, void* value) {
  output(static_cast<u64*>(value)) = is_high ? figure.high : figure.current;
}

void reset_figure(Watermark& figure, bool is_high, void* value) {
  require(is_high && output(static_cast<u64*>(value)) == 0);
  figure.high = 0;
}

bool is_reuse_policy(cudaMemPoolAttr attribute) {
  require(attribute >= cudaMemPoolReuseFollowEventDependencies &&
          attribute <= cudaMemPoolAttrUsedMemHigh);
  return attribute < cudaMemPoolAttrReleaseThreshold;
}

Watermark& figure_of(Pool& pool, cudaMemPoolAttr attribute) {
  return attribute <= cudaMemPoolAttrReservedMemHigh ? pool.usage.reserved : pool.usage.used;
}

bool is_high(cudaMemPoolAttr attribute) {
  return attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh;
}

Watermark& figure_of(Call& call, int index, cudaGraphMemAttributeType attribute) {
  require(static_cast<u32>(attribute) <= cudaGraphMemAttrReservedMemHigh);
  Usage& usage = GraphMemory::usage_of(call.system.device(index).index());
  return attribute >= cudaGraphMemAttrReservedMemCurrent ? usage.reserved : usage.used;
}

bool is_high(cudaGraphMemAttributeType attribute) {
  return attribute == cudaGraphMemAttrReservedMemHigh || attribute == cudaGraphMemAttrUsedMemHigh;
}

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t handle) {
  return call([=](Call& call) {
    output(pointer) = nullptr;
    const std::shared_ptr<Stream> stream = call.stream(handle);
    const auto pool =
        current_pool(call, on_device(call, stream->device().index()), cudaMemAllocationTypePinned);
    *pointer = exec::host_pointer(allocate_async(call, pool, bytes, *stream));
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t handle,
                                    cudaStream_t stream) {
  return call([=](Call& call) {
    output(pointer) = nullptr;
    const std::shared_ptr<Pool> pool = Pools::all()[handle];
    *pointer = exec::host_pointer(allocate_async(call, pool, bytes, *call.stream(stream)));
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return call(
      [=](Call& call) { free_async(call, exec::address_of(pointer), call.stream(stream)); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return call([=](Call& call) {
    require(pool != nullptr && properties != nullptr);
    *pool = create_pool(call, *properties)->handle;
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return call([=](Call&) {
    require(!Pools::all()[pool]->is_default);
    Pools::all().remove(pool);
  });
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location,
                                     cudaMemAllocationType type) {
  return call(
      [=](Call& call) { output(pool) = default_pool(call, output(location), type)->handle; });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location,
                              cudaMemAllocationType type) {
  return call(
      [=](Call& call) { output(pool) = current_pool(call, output(location), type)->handle; });
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type,
                              cudaMemPool_t pool) {
  return call(
      [=](Call& call) { set_current_pool(call, output(location), type, Pools::all()[pool]); });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int index) {
  return call([=](Call& call) {
    output(pool) = default_pool(call, on_device(call, index), cudaMemAllocationTypePinned)->handle;
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int index) {
  return call([=](Call& call) {
    output(pool) = current_pool(call, on_device(call, index), cudaMemAllocationTypePinned)->handle;
  });
}

cudaError_t cudaDeviceSetMemPool(int index, cudaMemPool_t pool) {
  return call([=](Call& call) {
    set_current_pool(call, on_device(call, index), cudaMemAllocationTypePinned, Pools::all()[pool]);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes) {
  return call([=](Call&) { Pools::all()[pool]->usage.trim_to(bytes); });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return call([=](Call&) {
    Pool& pool = *Pools::all()[handle];
    if (is_reuse_policy(attribute)) {
      output(static_cast<int*>(value)) =
          pool.reuse_policies.try_emplace(attribute, 1).first->second;
    } else if (attribute == cudaMemPoolAttrReleaseThreshold) {
      output(static_cast<u64*>(value)) = pool.release_threshold;
    } else {
      get_figure(figure_of(pool, attribute), is_high(attribute), value);
    }
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return call([=](Call&) {
    Pool& pool = *Pools::all()[handle];
    if (is_reuse_policy(attribute)) {
      pool.reuse_policies[attribute] = output(static_cast<int*>(value)) != 0 ? 1 : 0;
    } else if (attribute == cudaMemPoolAttrReleaseThreshold) {
      pool.release_threshold = output(static_cast<u64*>(value));
    } else {
      reset_figure(figure_of(pool, attribute), is_high(attribute), value);
    }
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc* list,
                                 size_t count) {
  return call([=](Call& call) {
    Pool& pool = *Pools::all()[handle];
    const cudaMemLocation home = pool.properties.location;
    for (const cudaMemAccessDesc& access : list_of(list, count)) {
      require(access.location.type == cudaMemLocationTypeDevice);
      call.system.device(access.location.id);
      require(home.type != access.location.type || home.id != access.location.id ||
                  access.flags == cudaMemAccessFlagsProtReadWrite,
              cudaErrorInvalidDevice);
      pool.access[access.location.id] = access.flags;
      apply_access(call, pool);
    }
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t handle,
                                 cudaMemLocation* location) {
  return call([=](Call& call) {
    Pool& pool = *Pools::all()[handle];
    if (output(location).type == cudaMemLocationTypeDevice) {
      output(flags) = pool.access[on_device(call, location->id).id];
    } else {
      const bool is_on_device = pool.properties.location.type == cudaMemLocationTypeDevice;
      output(flags) = is_on_device ? cudaMemAccessFlagsProtNone : cudaMemAccessFlagsProtReadWrite;
    }
  });
}

cudaError_t cudaDeviceGraphMemTrim(int index) {
  return call(
      [=](Call& call) { GraphMemory::usage_of(call.system.device(index).index()).trim_to(0); });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int index, cudaGraphMemAttributeType attribute,
                                           void* value) {
  return call([=](Call& call) {
    get_figure(figure_of(call, index, attribute), is_high(attribute), value);
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int index, cudaGraphMemAttributeType attribute,
                                           void* value) {
  return call([=](Call& call) {
    reset_figure(figure_of(call, index, attribute), is_high(attribute), value);
  });
}
