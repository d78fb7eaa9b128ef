// Allocation, advice on managed memory, and pools.
#include <algorithm>

#include "driver/call.h"

namespace {

void** as_pointer(CUdeviceptr* address) { return reinterpret_cast<void**>(address); }

// Before CUDA 12.2 a place was a device's number, with -1 for the host.
cudaMemLocation location_of(CUdevice device) {
  return {device == CU_DEVICE_CPU ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

}  // namespace

using namespace warpsim;
using namespace warpsim::driver;

// Unlike the runtime, the driver refuses to allocate nothing.
CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return guarded([=] {
    pass_on(cudaMalloc(as_pointer(address), bytes));
    require(bytes != 0);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return guarded([=] {
    pass_on(cudaMallocManaged(as_pointer(address), bytes, flags));
    require(bytes != 0);
  });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                         unsigned element_bytes) {
  return guarded([=] {
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    pass_on(cudaMallocPitch(as_pointer(address), pitch, width, height));
    require(width != 0 && height != 0);
  });
}

CUresult cuMemAllocHost(void** pointer, size_t bytes) {
  return through(cudaHostAlloc, pointer, bytes, 0);
}

SAME_AS(cuMemFree_v2, cudaFree)
SAME_AS(cuMemGetInfo_v2, cudaMemGetInfo)
SAME_AS(cuMemHostAlloc, cudaHostAlloc)
SAME_AS(cuMemFreeHost, cudaFreeHost)
SAME_AS(cuMemHostRegister_v2, cudaHostRegister)
SAME_AS(cuMemHostUnregister, cudaHostUnregister)
SAME_AS(cuMemHostGetDevicePointer_v2, cudaHostGetDevicePointer)
SAME_AS(cuMemHostGetFlags, cudaHostGetFlags)

extern "C" CUresult cuMemGetInfo_v1(unsigned* free, unsigned* total) {
  return guarded([=] {
    size_t wide_free = 0;
    size_t wide_total = 0;
    pass_on(cudaMemGetInfo(&wide_free, &wide_total));
    output_if_wanted(free, std::min<size_t>(wide_free, UINT32_MAX));
    output_if_wanted(total, std::min<size_t>(wide_total, UINT32_MAX));
  });
}

SAME_AS(cuMemAdvise_v2, cudaMemAdvise)
SAME_AS(cuMemPrefetchAsync_v2, cudaMemPrefetchAsync)
SAME_AS(cuMemRangeGetAttribute, cudaMemRangeGetAttribute)
SAME_AS(cuMemRangeGetAttributes, cudaMemRangeGetAttributes)
SAME_AS(cuStreamAttachMemAsync, cudaStreamAttachMemAsync)

extern "C" CUresult cuMemAdvise_v1(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                                   CUdevice device) {
  return through(cudaMemAdvise, pointer, bytes, advice, location_of(device));
}

extern "C" CUresult cuMemPrefetchAsync_v1(const void* pointer, size_t bytes, CUdevice device,
                                          CUstream stream) {
  return through(cudaMemPrefetchAsync, pointer, bytes, location_of(device), 0, stream);
}

PER_THREAD(cuMemPrefetchAsync_v1, _ptsz)
PER_THREAD(cuMemPrefetchAsync_v2, _ptsz)
PER_THREAD(cuStreamAttachMemAsync, _ptsz)

SAME_AS(cuMemAllocAsync, cudaMallocAsync)
SAME_AS(cuMemAllocFromPoolAsync, cudaMallocFromPoolAsync)
SAME_AS(cuMemFreeAsync, cudaFreeAsync)
SAME_AS(cuDeviceGetDefaultMemPool, cudaDeviceGetDefaultMemPool)
SAME_AS(cuDeviceGetMemPool, cudaDeviceGetMemPool)
SAME_AS(cuDeviceSetMemPool, cudaDeviceSetMemPool)
SAME_AS(cuMemGetDefaultMemPool, cudaMemGetDefaultMemPool)
SAME_AS(cuMemGetMemPool, cudaMemGetMemPool)
SAME_AS(cuMemSetMemPool, cudaMemSetMemPool)
SAME_AS(cuMemPoolCreate, cudaMemPoolCreate)
SAME_AS(cuMemPoolDestroy, cudaMemPoolDestroy)
SAME_AS(cuMemPoolTrimTo, cudaMemPoolTrimTo)
SAME_AS(cuMemPoolGetAttribute, cudaMemPoolGetAttribute)
SAME_AS(cuMemPoolSetAttribute, cudaMemPoolSetAttribute)
SAME_AS(cuMemPoolGetAccess, cudaMemPoolGetAccess)
SAME_AS(cuMemPoolSetAccess, cudaMemPoolSetAccess)

PER_THREAD(cuMemAllocAsync, _ptsz)
PER_THREAD(cuMemAllocFromPoolAsync, _ptsz)
PER_THREAD(cuMemFreeAsync, _ptsz)
