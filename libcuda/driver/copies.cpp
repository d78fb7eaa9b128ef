// Copies and fills.
#include "driver/copies.h"

namespace warpsim::driver {
namespace {

Place place_of(CUmemorytype type, const void* host, CUdeviceptr device, CUarray array, Place rest) {
  require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
  if (type == CU_MEMORYTYPE_ARRAY) {
    require(array != nullptr, CUDA_ERROR_INVALID_HANDLE);
    rest.array = reinterpret_cast<cudaArray_t>(array);
  } else {
    rest.address = type == CU_MEMORYTYPE_HOST ? exec::address_of(host) : device;
  }
  return rest;
}

// The descriptions of two and three dimensions, and of peers, name their fields alike.
template <class Description>
Copy plane_from(const Description& d) {
  Copy copy{place_of(d.dstMemoryType, d.dstHost, d.dstDevice, d.dstArray,
                     {.pitch = d.dstPitch, .x = d.dstXInBytes, .y = d.dstY}),
            place_of(d.srcMemoryType, d.srcHost, d.srcDevice, d.srcArray,
                     {.pitch = d.srcPitch, .x = d.srcXInBytes, .y = d.srcY}),
            {d.WidthInBytes, d.Height}};
  for (Place* place : {&copy.to, &copy.from}) {
    if (place->pitch == 0) place->pitch = d.WidthInBytes;
  }
  return copy;
}

template <class Description>
Copy box_from(const Description& d) {
  require(d.srcLOD == 0 && d.dstLOD == 0);
  Copy copy = plane_from(d);
  copy.to.rows = d.dstHeight == 0 ? d.Height : d.dstHeight;
  copy.to.z = d.dstZ;
  copy.from.rows = d.srcHeight == 0 ? d.Height : d.srcHeight;
  copy.from.z = d.srcZ;
  copy.extent.depth = d.Depth;
  return copy;
}

CUresult copy_bytes(u64 to, u64 from, size_t bytes, cudaMemcpyKind kind, Manner manner = {}) {
  return locked([=](Call& call) { copy(call, linear_copy(to, from, bytes, kind), manner); });
}

CUresult copy_between(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                      CUcontext from_context, size_t bytes, Manner manner = {}) {
  return locked([=](Call& call) {
    cuda::copy_between(call, context_of(call, to_context).device,
                       context_of(call, from_context).device,
                       linear_copy(to, from, bytes, cudaMemcpyDeviceToDevice), manner);
  });
}

CUresult copy_plane(const CUDA_MEMCPY2D* description, Manner manner = {}) {
  return locked([=](Call& call) { copy(call, plane_from(output(description)), manner); });
}

template <class Description>
CUresult copy_box(const Description* description, Manner manner = {}) {
  return locked([=](Call& call) { copy(call, box_from(output(description)), manner); });
}

CUresult fill_rows(CUdeviceptr to, size_t pitch, u32 value, u32 value_bytes, size_t width,
                   size_t height, Manner manner = {}) {
  return locked([=](Call& call) {
    require(width <= SIZE_MAX / value_bytes);
    fill(call, {{to, pitch}, {width * value_bytes, height}, value, value_bytes}, manner);
  });
}

Manner in(CUstream stream) { return {stream, true}; }

}  // namespace

Copy copy_from(const CUDA_MEMCPY3D* description) { return box_from(output(description)); }

CUDA_MEMCPY3D description_of(Call& call, const Copy& copy) {
  const auto type_of = [&](const Place& place) {
    if (place.array != nullptr) return CU_MEMORYTYPE_ARRAY;
    const device::Allocation* allocation = call.system.memory().find(place.address);
    return allocation == nullptr || allocation->is_on_host() ? CU_MEMORYTYPE_HOST
                                                             : CU_MEMORYTYPE_DEVICE;
  };
  const auto& [to, from, extent, kind] = copy;
  return {.srcXInBytes = from.x,
          .srcY = from.y,
          .srcZ = from.z,
          .srcMemoryType = type_of(from),
          .srcHost = pointer_to(from.address),
          .srcDevice = from.address,
          .srcArray = reinterpret_cast<CUarray>(from.array),
          .srcPitch = from.pitch,
          .srcHeight = from.rows,
          .dstXInBytes = to.x,
          .dstY = to.y,
          .dstZ = to.z,
          .dstMemoryType = type_of(to),
          .dstHost = pointer_to(to.address),
          .dstDevice = to.address,
          .dstArray = reinterpret_cast<CUarray>(to.array),
          .dstPitch = to.pitch,
          .dstHeight = to.rows,
          .WidthInBytes = extent.width,
          .Height = extent.height,
          .Depth = extent.depth};
}

}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;
using exec::address_of;

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return copy_bytes(to, from, bytes, cudaMemcpyDefault);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy_bytes(to, from, bytes, cudaMemcpyDefault, in(stream));
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return copy_bytes(to, address_of(from), bytes, cudaMemcpyHostToDevice);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return copy_bytes(to, address_of(from), bytes, cudaMemcpyHostToDevice, in(stream));
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return copy_bytes(address_of(to), from, bytes, cudaMemcpyDeviceToHost);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy_bytes(address_of(to), from, bytes, cudaMemcpyDeviceToHost, in(stream));
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return copy_bytes(to, from, bytes, cudaMemcpyDeviceToDevice);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy_bytes(to, from, bytes, cudaMemcpyDeviceToDevice, in(stream));
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                      CUcontext from_context, size_t bytes) {
  return copy_between(to, to_context, from, from_context, bytes);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                           CUcontext from_context, size_t bytes, CUstream stream) {
  return copy_between(to, to_context, from, from_context, bytes, in(stream));
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* copy) { return copy_plane(copy); }
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* copy) { return copy_plane(copy); }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D* copy) { return copy_box(copy); }
CUresult cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER* copy) { return copy_box(copy); }

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return copy_plane(copy, in(stream));
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* copy, CUstream stream) {
  return copy_box(copy, in(stream));
}

CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* copy, CUstream stream) {
  return copy_box(copy, in(stream));
}

SAME_AS(cuMemcpyBatchAsync_v2, cudaMemcpyBatchAsync)
SAME_AS(cuMemcpy3DBatchAsync_v2, cudaMemcpy3DBatchAsync)

PER_THREAD(cuMemcpy, _ptds)
PER_THREAD(cuMemcpyHtoD_v2, _ptds)
PER_THREAD(cuMemcpyDtoH_v2, _ptds)
PER_THREAD(cuMemcpyDtoD_v2, _ptds)
PER_THREAD(cuMemcpyPeer, _ptds)
PER_THREAD(cuMemcpy2D_v2, _ptds)
PER_THREAD(cuMemcpy2DUnaligned_v2, _ptds)
PER_THREAD(cuMemcpy3D_v2, _ptds)
PER_THREAD(cuMemcpy3DPeer, _ptds)
PER_THREAD(cuMemcpyAsync, _ptsz)
PER_THREAD(cuMemcpyHtoDAsync_v2, _ptsz)
PER_THREAD(cuMemcpyDtoHAsync_v2, _ptsz)
PER_THREAD(cuMemcpyDtoDAsync_v2, _ptsz)
PER_THREAD(cuMemcpyPeerAsync, _ptsz)
PER_THREAD(cuMemcpy2DAsync_v2, _ptsz)
PER_THREAD(cuMemcpy3DAsync_v2, _ptsz)
PER_THREAD(cuMemcpy3DPeerAsync, _ptsz)
PER_THREAD(cuMemcpyBatchAsync_v2, _ptsz)
PER_THREAD(cuMemcpy3DBatchAsync_v2, _ptsz)

// The fills of one width: of a row and of rows, each in the default stream and in a named one.
#define FILLS(bits)                                                                               \
  CUresult cuMemsetD##bits(CUdeviceptr to, u##bits value, size_t count) {                         \
    return fill_rows(to, 0, value, sizeof value, count, 1);                                       \
  }                                                                                               \
  CUresult cuMemsetD##bits##Async(CUdeviceptr to, u##bits value, size_t count, CUstream stream) { \
    return fill_rows(to, 0, value, sizeof value, count, 1, in(stream));                           \
  }                                                                                               \
  CUresult cuMemsetD2D##bits(CUdeviceptr to, size_t pitch, u##bits value, size_t width,           \
                             size_t height) {                                                     \
    return fill_rows(to, pitch, value, sizeof value, width, height);                              \
  }                                                                                               \
  CUresult cuMemsetD2D##bits##Async(CUdeviceptr to, size_t pitch, u##bits value, size_t width,    \
                                    size_t height, CUstream stream) {                             \
    return fill_rows(to, pitch, value, sizeof value, width, height, in(stream));                  \
  }                                                                                               \
  PER_THREAD(cuMemsetD##bits##_v2, _ptds)                                                         \
  PER_THREAD(cuMemsetD##bits##Async, _ptsz)                                                       \
  PER_THREAD(cuMemsetD2D##bits##_v2, _ptds)                                                       \
  PER_THREAD(cuMemsetD2D##bits##Async, _ptsz)

FILLS(8)
FILLS(16)
FILLS(32)
