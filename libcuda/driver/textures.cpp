// Arrays, their copies of one dimension, and texture and surface objects.
#include "driver/textures.h"

#include <cstring>

namespace warpsim::driver {
namespace {

// The runtime's structure for a view is the driver's under other names.
static_assert(sizeof(cudaResourceViewDesc) == sizeof(CUDA_RESOURCE_VIEW_DESC));

cudaResourceDesc resource_from(const CUDA_RESOURCE_DESC& from) {
  require(from.flags == 0);
  cudaResourceDesc to{static_cast<cudaResourceType>(from.resType)};
  if (from.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& buffer = from.res.linear;
    to.res.linear = {pointer_to(buffer.devPtr),
                     format_of(buffer.format, buffer.numChannels).description(),
                     buffer.sizeInBytes};
  } else if (from.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& rows = from.res.pitch2D;
    to.res.pitch2D = {pointer_to(rows.devPtr),
                      format_of(rows.format, rows.numChannels).description(), rows.width,
                      rows.height, rows.pitchInBytes};
  } else {
    to.res.array.array = reinterpret_cast<cudaArray_t>(from.res.array.hArray);
  }
  return to;
}

CUDA_RESOURCE_DESC description_of(const cudaResourceDesc& from) {
  CUDA_RESOURCE_DESC to{static_cast<CUresourcetype>(from.resType)};
  if (from.resType == cudaResourceTypeLinear) {
    const auto& buffer = from.res.linear;
    const Format format = format_of(buffer.desc);
    to.res.linear = {exec::address_of(buffer.devPtr), format.driver, format.channels,
                     buffer.sizeInBytes};
  } else if (from.resType == cudaResourceTypePitch2D) {
    const auto& rows = from.res.pitch2D;
    const Format format = format_of(rows.desc);
    to.res.pitch2D = {exec::address_of(rows.devPtr),
                      format.driver,
                      format.channels,
                      rows.width,
                      rows.height,
                      rows.pitchInBytes};
  } else {
    to.res.array.hArray = reinterpret_cast<CUarray>(from.res.array.array);
  }
  return to;
}

// The two APIs' samplers name these fields alike.
template <class To, class From>
To common_fields(const From& from) {
  To to{};
  const auto assign = []<class T>(T& field, auto value) { field = static_cast<T>(value); };
  for (int axis = 0; axis < 3; ++axis) assign(to.addressMode[axis], from.addressMode[axis]);
  assign(to.filterMode, from.filterMode);
  assign(to.mipmapFilterMode, from.mipmapFilterMode);
  to.maxAnisotropy = from.maxAnisotropy;
  to.mipmapLevelBias = from.mipmapLevelBias;
  to.minMipmapLevelClamp = from.minMipmapLevelClamp;
  to.maxMipmapLevelClamp = from.maxMipmapLevelClamp;
  std::ranges::copy(from.borderColor, to.borderColor);
  return to;
}

void* create(Call& call, const CUDA_ARRAY3D_DESCRIPTOR& shape, std::optional<u32> levels = {}) {
  return create_array(call, format_of(shape.Format, shape.NumChannels),
                      {shape.Width, shape.Height, shape.Depth}, shape.Flags, levels);
}

CUresult copy_row(Place to, Place from, size_t bytes, cudaMemcpyKind kind, Manner manner = {}) {
  return locked([=](Call& call) { copy(call, {to, from, {bytes}, kind}, manner); });
}

Place in_row(CUarray array, size_t offset) {
  return {.array = reinterpret_cast<cudaArray_t>(array), .x = offset};
}

}  // namespace

cudaTextureDesc sampler_from(const CUDA_TEXTURE_DESC& from) {
  auto to = common_fields<cudaTextureDesc>(from);
  const auto has = [&from](unsigned flag) { return (from.flags & flag) != 0 ? 1 : 0; };
  to.readMode =
      has(CU_TRSF_READ_AS_INTEGER) != 0 ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
  to.normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES);
  to.sRGB = has(CU_TRSF_SRGB);
  to.disableTrilinearOptimization = has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION);
  to.seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP);
  return to;
}

}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return locked([=](Call& call) {
    CUarray& out = output(array);
    out = static_cast<CUarray>(create(call, output(shape)));
  });
}

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  return guarded([=] {
    const CUDA_ARRAY3D_DESCRIPTOR box{output(shape).Width, shape->Height, 0, shape->Format,
                                      shape->NumChannels};
    pass_on(cuArray3DCreate(array, &box));
  });
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape,
                                unsigned levels) {
  return locked([=](Call& call) {
    CUmipmappedArray& out = output(array);
    out = static_cast<CUmipmappedArray>(create(call, output(shape), levels));
  });
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray handle) {
  return locked([=](Call& call) {
    const device::Array& array = array_of(call, handle);
    const cudaExtent extent = extent_of(array);
    const Format format = format_of(array);
    output(shape) = {extent.width,  extent.height,   extent.depth,
                     format.driver, format.channels, array.flags};
  });
}

CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR* shape, CUarray array) {
  return guarded([=] {
    CUDA_ARRAY3D_DESCRIPTOR box;
    pass_on(cuArray3DGetDescriptor(&box, array));
    require(box.Depth == 0);
    output(shape) = {box.Width, box.Height, box.Format, box.NumChannels};
  });
}

CUresult cuArrayDestroy(CUarray array) {
  return locked([=](Call& call) { destroy_array(call, array, false); });
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) {
  return locked([=](Call& call) { destroy_array(call, array, true); });
}

SAME_AS(cuMipmappedArrayGetLevel, cudaGetMipmappedArrayLevel)
SAME_AS(cuArrayGetPlane, cudaArrayGetPlane)
SAME_AS(cuArrayGetSparseProperties, cudaArrayGetSparseProperties)
SAME_AS(cuMipmappedArrayGetSparseProperties, cudaMipmappedArrayGetSparseProperties)
SAME_AS(cuArrayGetMemoryRequirements, cudaArrayGetMemoryRequirements)
SAME_AS(cuMipmappedArrayGetMemoryRequirements, cudaMipmappedArrayGetMemoryRequirements)

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format format, unsigned channels,
                                            CUdevice device) {
  return guarded([=] {
    const cudaChannelFormatDesc description = format_of(format, channels).description();
    pass_on(cudaDeviceGetTexture1DLinearMaxWidth(width, &description, device));
  });
}

CUresult cuMemcpyHtoA(CUarray to, size_t offset, const void* from, size_t bytes) {
  return copy_row(in_row(to, offset), {exec::address_of(from)}, bytes, cudaMemcpyDefault);
}

CUresult cuMemcpyHtoAAsync(CUarray to, size_t offset, const void* from, size_t bytes,
                           CUstream stream) {
  return copy_row(in_row(to, offset), {exec::address_of(from)}, bytes, cudaMemcpyDefault,
                  {stream, true});
}

CUresult cuMemcpyAtoH(void* to, CUarray from, size_t offset, size_t bytes) {
  return copy_row({exec::address_of(to)}, in_row(from, offset), bytes, cudaMemcpyDefault);
}

CUresult cuMemcpyAtoHAsync(void* to, CUarray from, size_t offset, size_t bytes, CUstream stream) {
  return copy_row({exec::address_of(to)}, in_row(from, offset), bytes, cudaMemcpyDefault,
                  {stream, true});
}

CUresult cuMemcpyDtoA(CUarray to, size_t offset, CUdeviceptr from, size_t bytes) {
  return copy_row(in_row(to, offset), {from}, bytes, cudaMemcpyDeviceToDevice);
}

CUresult cuMemcpyAtoD(CUdeviceptr to, CUarray from, size_t offset, size_t bytes) {
  return copy_row({to}, in_row(from, offset), bytes, cudaMemcpyDeviceToDevice);
}

CUresult cuMemcpyAtoA(CUarray to, size_t to_offset, CUarray from, size_t from_offset,
                      size_t bytes) {
  return copy_row(in_row(to, to_offset), in_row(from, from_offset), bytes,
                  cudaMemcpyDeviceToDevice);
}

PER_THREAD(cuMemcpyHtoA_v2, _ptds)
PER_THREAD(cuMemcpyHtoAAsync_v2, _ptsz)
PER_THREAD(cuMemcpyAtoH_v2, _ptds)
PER_THREAD(cuMemcpyAtoHAsync_v2, _ptsz)
PER_THREAD(cuMemcpyDtoA_v2, _ptds)
PER_THREAD(cuMemcpyAtoD_v2, _ptds)
PER_THREAD(cuMemcpyAtoA_v2, _ptds)

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* sampler, const CUDA_RESOURCE_VIEW_DESC* view) {
  return locked([=](Call& call) {
    require(texture != nullptr);
    Recipe recipe{resource_from(output(resource)), sampler_from(output(sampler))};
    if (view != nullptr) std::memcpy(&recipe.view.emplace(), view, sizeof *view);
    *texture = create_object(call, descriptor_for(call, ObjectKind::kTexture, recipe), recipe);
  });
}

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject texture) {
  return locked([=](Call& call) {
    output(resource) = description_of(recipe_of(call, ObjectKind::kTexture, texture).resource);
  });
}

CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* sampler, CUtexObject texture) {
  return locked([=](Call& call) {
    const auto [resource, from, view] = recipe_of(call, ObjectKind::kTexture, texture);
    output(sampler) = common_fields<CUDA_TEXTURE_DESC>(from);
    // The flag follows the resource's own format, not a view's.
    const bool is_integer = (view ? descriptor_for(call, ObjectKind::kTexture, {resource, from})
                                  : *device::find_object(call.system.memory(), texture))
                                .image.format.is_integer();
    sampler->flags =
        (is_integer ? CU_TRSF_READ_AS_INTEGER : 0) |
        (from.normalizedCoords != 0 ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
        (from.sRGB != 0 ? CU_TRSF_SRGB : 0) |
        (from.disableTrilinearOptimization != 0 ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0) |
        (from.seamlessCubemap != 0 ? CU_TRSF_SEAMLESS_CUBEMAP : 0);
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  return guarded([=] {
    const cudaResourceDesc description = resource_from(output(resource));
    pass_on(cudaCreateSurfaceObject(surface, &description));
  });
}

CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUsurfObject surface) {
  return locked([=](Call& call) {
    output(resource) = description_of(recipe_of(call, ObjectKind::kSurface, surface).resource);
  });
}

SAME_AS(cuTexObjectGetResourceViewDesc, cudaGetTextureObjectResourceViewDesc)
SAME_AS(cuTexObjectDestroy, cudaDestroyTextureObject)
SAME_AS(cuSurfObjectDestroy, cudaDestroySurfaceObject)
