// Allocation, advice on managed memory, pools, and sharing with other processes.
#include "common/allocation.h"
#include "driver/call.h"

using namespace warpsim;
using namespace warpsim::driver;

namespace {

void** as_pointer(CUdeviceptr* address) { return reinterpret_cast<void**>(address); }

// Any thread may free memory, with or without a context.
auto allocator_of(CUdeviceptr address) {
  return [=](Call& call) {
    const device::Allocation* allocation = call.system.memory().find(address);
    return allocation == nullptr ? nullptr : owner_of(call, *allocation);
  };
}

}  // namespace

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

CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return locked([=](Call& call) { allocate_pinned(call, pointer, bytes, flags); });
}

CUresult cuMemAllocHost(void** pointer, size_t bytes) { return cuMemHostAlloc(pointer, bytes, 0); }

CUresult cuMemFree(CUdeviceptr address) {
  return within(allocator_of(address), [=] { return cudaFree(pointer_to(address)); });
}

CUresult cuMemFreeHost(void* pointer) {
  return within(allocator_of(exec::address_of(pointer)), [=] { return cudaFreeHost(pointer); });
}

SAME_AS(cuMemGetInfo_v2, cudaMemGetInfo)
SAME_AS(cuMemHostRegister_v2, cudaHostRegister)
SAME_AS(cuMemHostUnregister, cudaHostUnregister)
SAME_AS(cuMemHostGetDevicePointer_v2, cudaHostGetDevicePointer)
SAME_AS(cuMemHostGetFlags, cudaHostGetFlags)

SAME_AS(cuMemAdvise_v2, cudaMemAdvise)
SAME_AS(cuMemPrefetchAsync_v2, cudaMemPrefetchAsync)
SAME_AS(cuMemRangeGetAttribute, cudaMemRangeGetAttribute)
SAME_AS(cuMemRangeGetAttributes, cudaMemRangeGetAttributes)
SAME_AS(cuStreamAttachMemAsync, cudaStreamAttachMemAsync)

SAME_AS(cuMemPrefetchBatchAsync, cudaMemPrefetchBatchAsync)
SAME_AS(cuMemDiscardBatchAsync, cudaMemDiscardBatchAsync)
SAME_AS(cuMemDiscardAndPrefetchBatchAsync, cudaMemDiscardAndPrefetchBatchAsync)

PER_THREAD(cuMemPrefetchBatchAsync, _ptsz)
PER_THREAD(cuMemDiscardBatchAsync, _ptsz)
PER_THREAD(cuMemDiscardAndPrefetchBatchAsync, _ptsz)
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

SAME_AS(cuIpcGetMemHandle, cudaIpcGetMemHandle)
SAME_AS(cuIpcOpenMemHandle_v2, cudaIpcOpenMemHandle)
SAME_AS(cuIpcCloseMemHandle, cudaIpcCloseMemHandle)
SAME_AS(cuMemPoolExportToShareableHandle, cudaMemPoolExportToShareableHandle)
SAME_AS(cuMemPoolImportFromShareableHandle, cudaMemPoolImportFromShareableHandle)
SAME_AS(cuMemPoolExportPointer, cudaMemPoolExportPointer)
SAME_AS(cuMemPoolImportPointer, cudaMemPoolImportPointer)
