// Arrays, their copies, and texture and surface objects.

#include "common/textures.h"
#include "common/variants.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

Place place_at(const void* memory, u64 pitch = 0) { return {exec::address_of(memory), pitch}; }

// Only floats can be filtered, and only integers of at most 16 bits can be normalised.
void check_reading(const exec::Descriptor& texture, const cudaTextureDesc& sampler) {
  const exec::TexelFormat& read = texture.image.format;
  const bool is_normalised =
      !read.is_integer() && read.kind != exec::ChannelKind::kFloat && read.bits[0] % 8 == 0;
  require(is_normalised == (sampler.readMode == cudaReadModeNormalizedFloat),
          cudaErrorInvalidNormSetting);
  require(!read.is_integer() || texture.sampler.filter == exec::Filter::kNearest,
          cudaErrorInvalidFilterSetting);
}

// It applies only to arrays of a kind that cannot be created.
cudaError_t refuse_query(const void* handle, bool is_mipmapped) {
  return call([=](Call& call) {
    array_of(call, handle, is_mipmapped);
    require(false);
  });
}

}  // namespace

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent extent, unsigned flags) {
  return call([=](Call& call) {
    output(array) = nullptr;
    *array = static_cast<cudaArray_t>(create_array(call, format_of(output(format)), extent, flags));
  });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* array,
                                     const cudaChannelFormatDesc* format, cudaExtent extent,
                                     unsigned levels, unsigned flags) {
  return call([=](Call& call) {
    output(array) = nullptr;
    *array = static_cast<cudaMipmappedArray_t>(
        create_array(call, format_of(output(format)), extent, flags, levels));
  });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return call([=](Call& call) {
    if (array != nullptr) destroy_array(call, array, false);
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
  return call([=](Call& call) {
    if (array != nullptr) destroy_array(call, array, true);
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t whole,
                                       unsigned level) {
  return call(
      [=](Call& call) { output(array) = static_cast<cudaArray_t>(level_of(call, whole, level)); });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
                             cudaArray_t handle) {
  return call([=](Call& call) {
    const device::Array& array = array_of(call, handle);
    output_if_wanted(format, format_of(array).description());
    output_if_wanted(extent, extent_of(array));
    output_if_wanted(flags, array.flags);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return call([=](Call& call) { output(format) = format_of(array_of(call, array)).description(); });
}

cudaError_t cudaArrayGetPlane(cudaArray_t* /*plane*/, cudaArray_t array, unsigned /*index*/) {
  return refuse_query(array, false);
}

cudaError_t cudaArrayGetSparseProperties(cudaArraySparseProperties* /*properties*/,
                                         cudaArray_t array) {
  return refuse_query(array, false);
}

cudaError_t cudaMipmappedArrayGetSparseProperties(cudaArraySparseProperties* /*properties*/,
                                                  cudaMipmappedArray_t array) {
  return refuse_query(array, true);
}

cudaError_t cudaArrayGetMemoryRequirements(cudaArrayMemoryRequirements* /*requirements*/,
                                           cudaArray_t array, int /*device*/) {
  return refuse_query(array, false);
}

cudaError_t cudaMipmappedArrayGetMemoryRequirements(cudaArrayMemoryRequirements* /*requirements*/,
                                                    cudaMipmappedArray_t array, int /*device*/) {
  return refuse_query(array, true);
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc* format,
                                                 int device) {
  return call([=](Call& call) {
    call.system.device(device);
    output(width) = widest_buffer(format_of(output(format)).texel);
  });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  return call([=](Call& call) {
    copy(call, {place_in(to, x, y), place_at(from, pitch), {width, height}, kind}, {});
  });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                     size_t pitch, size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
  return call([=](Call& call) {
    copy(call, {place_in(to, x, y), place_at(from, pitch), {width, height}, kind}, {stream, true});
  });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                  size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
  return call([=](Call& call) {
    copy(call, {place_at(to, pitch), place_in(from, x, y), {width, height}, kind}, {});
  });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                       size_t y, size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return call([=](Call& call) {
    copy(call, {place_at(to, pitch), place_in(from, x, y), {width, height}, kind}, {stream, true});
  });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                     cudaArray_const_t from, size_t from_x, size_t from_y,
                                     size_t width, size_t height, cudaMemcpyKind kind) {
  return call([=](Call& call) {
    copy(call, {place_in(to, to_x, to_y), place_in(from, from_x, from_y), {width, height}, kind},
         {});
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                              cudaMemcpyKind kind) {
  return call([=](Call& call) {
    copy_across_rows(call, place_in(to, x, y), place_at(from), bytes, kind, {});
  });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                   size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([=](Call& call) {
    copy_across_rows(call, place_in(to, x, y), place_at(from), bytes, kind, {stream, true});
  });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return call([=](Call& call) {
    copy_across_rows(call, place_at(to), place_in(from, x, y), bytes, kind, {});
  });
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y,
                                     size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([=](Call& call) {
    copy_across_rows(call, place_at(to), place_in(from, x, y), bytes, kind, {stream, true});
  });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t from_x, size_t from_y, size_t bytes,
                                   cudaMemcpyKind kind) {
  return call([=](Call& call) {
    copy_across_rows(call, place_in(to, to_x, to_y), place_in(from, from_x, from_y), bytes, kind,
                     {});
  });
}

PER_THREAD(cudaMemcpy2DToArray, _ptds)
PER_THREAD(cudaMemcpy2DToArrayAsync, _ptsz)
PER_THREAD(cudaMemcpy2DFromArray, _ptds)
PER_THREAD(cudaMemcpy2DFromArrayAsync, _ptsz)
PER_THREAD(cudaMemcpy2DArrayToArray, _ptds)
PER_THREAD(cudaMemcpyToArray, _ptds)
PER_THREAD(cudaMemcpyToArrayAsync, _ptsz)
PER_THREAD(cudaMemcpyFromArray, _ptds)
PER_THREAD(cudaMemcpyFromArrayAsync, _ptsz)
PER_THREAD(cudaMemcpyArrayToArray, _ptds)

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampler,
                                    const cudaResourceViewDesc* view) {
  return call([=](Call& call) {
    require(texture != nullptr);
    require(sampler != nullptr, cudaErrorInvalidResourceHandle);
    Recipe recipe{output(resource), *sampler};
    if (view != nullptr) recipe.view = *view;
    const exec::Descriptor descriptor = descriptor_for(call, ObjectKind::kTexture, recipe);
    check_reading(descriptor, *sampler);
    *texture = create_object(call, descriptor, recipe);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return call([=](Call& call) { destroy_object(call, ObjectKind::kTexture, texture); });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaTextureObject_t texture) {
  return call([=](Call& call) {
    output(resource) = recipe_of(call, ObjectKind::kTexture, texture).resource;
  });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampler, cudaTextureObject_t texture) {
  return call([=](Call& call) {
    output(sampler) = recipe_of(call, ObjectKind::kTexture, texture).sampler;
  });
}

cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* view,
                                                 cudaTextureObject_t texture) {
  return call([=](Call& call) {
    output(view) =
        recipe_of(call, ObjectKind::kTexture, texture).view.value_or(cudaResourceViewDesc{});
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface,
                                    const cudaResourceDesc* resource) {
  return call([=](Call& call) {
    require(surface != nullptr);
    const Recipe recipe{output(resource)};
    *surface = create_object(call, descriptor_for(call, ObjectKind::kSurface, recipe), recipe);
  });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return call([=](Call& call) { destroy_object(call, ObjectKind::kSurface, surface); });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaSurfaceObject_t surface) {
  return call([=](Call& call) {
    output(resource) = recipe_of(call, ObjectKind::kSurface, surface).resource;
  });
}
