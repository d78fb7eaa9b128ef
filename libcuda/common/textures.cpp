#include "common/textures.h"

#include <bit>
#include <cstring>

#include "common/attributes.h"
#include "common/context.h"

namespace warpsim::cuda {
namespace {

using exec::ChannelKind;
using exec::Descriptor;

u64 limit(Call& call, cudaDeviceAttr attribute) { return attribute_of(call.device(), attribute); }

void take_array(Descriptor& descriptor, const device::Array& array) {
  descriptor.dimensions = array.dimensions;
  descriptor.image = array.image;
  descriptor.levels = std::max(array.levels, 1U);
  descriptor.is_cubemap = (array.flags & cudaArrayCubemap) != 0;
}

void take_memory(Call& call, Descriptor& descriptor, const void* start, u64 width, u64 height) {
  exec::Image& image = descriptor.image;
  image.address = exec::address_of(start);
  require(call.system.memory().find(image.address) != nullptr &&
          image.address % limit(call, cudaDevAttrTextureAlignment) == 0);
  image.width = width;
  image.height = height;
}

void take_resource(Call& call, Descriptor& descriptor, const cudaResourceDesc& resource) {
  require(descriptor.kind == ObjectKind::kTexture || resource.resType == cudaResourceTypeArray);
  exec::Image& image = descriptor.image;
  if (resource.resType == cudaResourceTypeArray) {
    take_array(descriptor, array_of(call, resource.res.array.array));
  } else if (resource.resType == cudaResourceTypeMipmappedArray) {
    take_array(descriptor, array_of(call, resource.res.mipmap.mipmap, true));
  } else if (resource.resType == cudaResourceTypeLinear) {
    const auto& buffer = resource.res.linear;
    image.format = format_of(buffer.desc).texel;
    const u64 width = buffer.sizeInBytes / image.format.bytes();
    require(width <= widest_buffer(image.format));
    take_memory(call, descriptor, buffer.devPtr, width, 1);
    descriptor.is_buffer = true;
    descriptor.dimensions = 1;
  } else {
    require(resource.resType == cudaResourceTypePitch2D);
    const auto& rows = resource.res.pitch2D;
    image.format = format_of(rows.desc).texel;
    require(rows.width <= limit(call, cudaDevAttrMaxTexture2DLinearWidth) &&
            rows.height <= limit(call, cudaDevAttrMaxTexture2DLinearHeight) &&
            rows.pitchInBytes <= limit(call, cudaDevAttrMaxTexture2DLinearPitch) &&
            rows.pitchInBytes % limit(call, cudaDevAttrTexturePitchAlignment) == 0);
    take_memory(call, descriptor, rows.devPtr, rows.width, rows.height);
    image.row_pitch = rows.pitchInBytes;
    descriptor.is_pitched = true;
    descriptor.dimensions = 2;
  }
}

// The formats of views come in threes, of one, two and four channels.
exec::TexelFormat texel_of(cudaResourceViewFormat format) {
  constexpr CUarray_format kFormats[] = {CU_AD_FORMAT_UNSIGNED_INT8,  CU_AD_FORMAT_SIGNED_INT8,
                                         CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_SIGNED_INT16,
                                         CU_AD_FORMAT_UNSIGNED_INT32, CU_AD_FORMAT_SIGNED_INT32,
                                         CU_AD_FORMAT_HALF,           CU_AD_FORMAT_FLOAT};
  const u32 index = static_cast<u32>(format) - 1;
  require(index < cudaResViewFormatUnsignedBlockCompressed7);
  return format_of(index / 3 < std::size(kFormats) ? kFormats[index / 3] : CU_AD_FORMAT_BC1_UNORM,
                   1 << index % 3)
      .texel;
}

void take_view(Descriptor& descriptor, const cudaResourceViewDesc& view) {
  exec::Image& image = descriptor.image;
  require(!descriptor.is_buffer && !descriptor.is_pitched);
  const exec::TexelFormat format = texel_of(view.format);
  require(format.bytes() == image.format.bytes());
  image.format = format;
  require(view.width == image.width && std::max<u64>(view.height, 1) == image.height &&
          std::max<u64>(view.depth, 1) == image.slices());
  require(view.firstMipmapLevel <= view.lastMipmapLevel &&
          view.firstMipmapLevel < descriptor.levels);
  require(view.firstLayer <= view.lastLayer && view.lastLayer < std::max(image.layers, 1U));
  image = image.level(view.firstMipmapLevel);
  descriptor.levels =
      std::min(view.lastMipmapLevel, descriptor.levels - 1) - view.firstMipmapLevel + 1;
  if (image.layers == 0 || (descriptor.is_cubemap && image.layers == 6)) return;
  descriptor.layers_before = view.firstLayer;
  descriptor.layers_after = image.layers - 1 - view.lastLayer;
}

void take_sampler(Descriptor& descriptor, const cudaTextureDesc& from) {
  exec::TexelFormat& format = descriptor.image.format;
  if (from.readMode == cudaReadModeNormalizedFloat && format.is_integer() && format.bits[0] < 32) {
    format.kind = format.kind == ChannelKind::kSigned ? ChannelKind::kSignedNormal
                                                      : ChannelKind::kUnsignedNormal;
  }
  descriptor.is_srgb =
      from.sRGB != 0 && format.kind == ChannelKind::kUnsignedNormal && format.bits[0] == 8;
  if (descriptor.is_buffer) return;

  exec::Sampler& sampler = descriptor.sampler;
  const auto filter_of = [](cudaTextureFilterMode mode) {
    require(static_cast<u32>(mode) <= cudaFilterModeLinear);
    return static_cast<exec::Filter>(mode);
  };
  for (u32 axis = 0; axis < 3; ++axis) {
    using enum exec::AddressMode;
    require(static_cast<u32>(from.addressMode[axis]) <= cudaAddressModeBorder);
    sampler.address_modes[axis] =
        std::array{kWrap, kClamp, kMirror, kBorder}[from.addressMode[axis]];
  }
  require(from.seamlessCubemap == 0 || descriptor.is_cubemap);
  sampler.is_normalised = from.normalizedCoords != 0;
  sampler.is_seamless = from.seamlessCubemap != 0;
  sampler.filter = filter_of(from.filterMode);
  sampler.level_filter = filter_of(from.mipmapFilterMode);
  std::memcpy(sampler.border.data(), from.borderColor, sizeof sampler.border);
  sampler.level_bias = from.mipmapLevelBias;
  sampler.least_level = from.minMipmapLevelClamp;
  sampler.most_level = from.maxMipmapLevelClamp;
}

bool exists(Call& call, ObjectKind kind, u64 handle) {
  const Descriptor* found = device::find_object(call.system.memory(), handle);
  return found != nullptr && found->kind == kind;
}

}  // namespace

Descriptor descriptor_for(Call& call, ObjectKind kind, const Recipe& recipe) {
  Descriptor descriptor{.kind = kind};
  take_resource(call, descriptor, recipe.resource);
  if (recipe.view) take_view(descriptor, *recipe.view);
  if (kind == ObjectKind::kTexture) take_sampler(descriptor, recipe.sampler);
  // The coordinates of a mipmap are always normalised.
  descriptor.sampler.is_normalised |= recipe.resource.resType == cudaResourceTypeMipmappedArray;
  return descriptor;
}

void bind_reference(Call& call, u64 address, ObjectKind kind, const Recipe& recipe) {
  call.synchronise(call.device());
  const device::Allocation* home = call.system.memory().find(address);
  auto* variable = reinterpret_cast<Descriptor*>(exec::host_pointer(address));
  require(home != nullptr && home->bytes == sizeof(Descriptor) && variable->kind == kind,
          cudaErrorInvalidResourceHandle);
  *variable = descriptor_for(call, kind, recipe);
  variable->is_reference = true;
}

u64 create_object(Call& call, const Descriptor& descriptor, const Recipe& recipe) {
  return device::create_object(call.system.memory(), call.device().index(), descriptor,
                               std::as_bytes(std::span(&recipe, 1)), call.context().id);
}

Recipe recipe_of(Call& call, ObjectKind kind, u64 handle) {
  require(exists(call, kind, handle));
  Recipe recipe;
  std::memcpy(&recipe, device::note_of_object(handle), sizeof recipe);
  return recipe;
}

void destroy_object(Call& call, ObjectKind kind, u64 handle) {
  if (!exists(call, kind, handle)) return;
  call.synchronise(call.system.device(call.system.memory().find(handle)->device));
  // Another thread may have destroyed it during the wait.
  if (exists(call, kind, handle)) device::destroy_object(call.system.memory(), handle);
}

}  // namespace warpsim::cuda
