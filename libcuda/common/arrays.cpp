#include "common/arrays.h"

#include <bit>

#include "common/attributes.h"
#include "common/context.h"

namespace warpsim::cuda {
namespace {

using exec::ChannelKind;

std::vector<Format> list_formats() {
  std::vector<Format> formats;
  // A format whose channels are normalised has a number for each count of them.
  const auto add = [&formats](int driver, int runtime, ChannelKind kind, u8 bits) {
    const bool is_normal = runtime > cudaChannelFormatKindFloat;
    for (const u32 channels : {1, 2, 4}) {
      const int step = is_normal ? std::countr_zero(channels) : 0;
      Format format{static_cast<CUarray_format>(driver + step),
                    channels,
                    static_cast<cudaChannelFormatKind>(runtime + step),
                    {kind}};
      std::fill_n(format.texel.bits.begin(), channels, bits);
      formats.push_back(format);
    }
  };
  for (const int size : {0, 1, 2}) {
    const u8 bits = 8 << size;
    add(CU_AD_FORMAT_UNSIGNED_INT8 + size, cudaChannelFormatKindUnsigned, ChannelKind::kUnsigned,
        bits);
    add(CU_AD_FORMAT_SIGNED_INT8 + size, cudaChannelFormatKindSigned, ChannelKind::kSigned, bits);
  }
  add(CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, ChannelKind::kFloat, 16);
  add(CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, ChannelKind::kFloat, 32);
  for (const int size : {0, 1}) {
    const u8 bits = 8 << size;
    add(CU_AD_FORMAT_UNORM_INT8X1 + 3 * size, cudaChannelFormatKindUnsignedNormalized8X1 + 3 * size,
        ChannelKind::kUnsignedNormal, bits);
    add(CU_AD_FORMAT_SNORM_INT8X1 + 3 * size, cudaChannelFormatKindSignedNormalized8X1 + 3 * size,
        ChannelKind::kSignedNormal, bits);
  }
  formats.push_back({CU_AD_FORMAT_UNORM_INT_101010_2,
                     4,
                     cudaChannelFormatKindUnsignedNormalized1010102,
                     {ChannelKind::kUnsignedNormal, {10, 10, 10, 2}}});
  return formats;
}

const std::vector<Format>& all_formats() {
  static const auto* const formats = new std::vector(list_formats());
  return *formats;
}

[[noreturn]] void refuse_format() {
  fail(Status::kNotSimulated, "block-compressed and video formats of arrays are not simulated");
}

bool is_within(const device::Device& device, cudaExtent extent, u32 flags, bool is_mipmapped) {
  const auto fits = [&](cudaDeviceAttr width, std::optional<cudaDeviceAttr> height = {},
                        std::optional<cudaDeviceAttr> depth = {}) {
    const auto most = [&](cudaDeviceAttr limit) -> u64 { return attribute_of(device, limit); };
    return extent.width <= most(width) && extent.height <= most(height.value_or(width)) &&
           (!depth || extent.depth <= most(*depth));
  };
  if ((flags & cudaArrayCubemap) != 0) {
    return extent.width == extent.height && extent.depth != 0 && extent.depth % 6 == 0 &&
           (extent.depth == 6 || (flags & cudaArrayLayered) != 0) &&
           fits(cudaDevAttrMaxTextureCubemapWidth, {}, cudaDevAttrMaxTextureCubemapLayeredLayers);
  }
  if ((flags & cudaArrayLayered) != 0) {
    return extent.depth != 0 &&
           fits(cudaDevAttrMaxTexture2DLayeredWidth, {}, cudaDevAttrMaxTexture2DLayeredLayers);
  }
  if (extent.depth != 0) {
    return extent.height != 0 &&
           (fits(cudaDevAttrMaxTexture3DWidth, {}, cudaDevAttrMaxTexture3DDepth) ||
            fits(cudaDevAttrMaxTexture3DWidthAlt, {}, cudaDevAttrMaxTexture3DDepthAlt));
  }
  if (is_mipmapped) return fits(cudaDevAttrMaxTexture2DMipmappedWidth);
  if ((flags & cudaArrayTextureGather) != 0) return fits(cudaDevAttrMaxTexture2DGatherWidth);
  if (extent.height != 0) return fits(cudaDevAttrMaxTexture2DWidth, cudaDevAttrMaxTexture2DHeight);
  return fits((flags & cudaArraySurfaceLoadStore) != 0 ? cudaDevAttrMaxSurface1DWidth
                                                       : cudaDevAttrMaxTexture1DWidth);
}

}  // namespace

Format format_of(const cudaChannelFormatDesc& description) {
  for (const Format& format : all_formats()) {
    if (format.runtime == description.f &&
        std::ranges::equal(format.texel.bits,
                           std::array{description.x, description.y, description.z, description.w}))
      return format;
  }
  if (description.f == cudaChannelFormatKindNV12 ||
      (description.f >= cudaChannelFormatKindUnsignedBlockCompressed1 &&
       description.f <= cudaChannelFormatKindUnsignedBlockCompressed7SRGB))
    refuse_format();
  throw Refusal{cudaErrorInvalidChannelDescriptor};
}

Format format_of(CUarray_format format, u32 channels) {
  for (const Format& known : all_formats()) {
    if (known.driver == format && known.channels == channels) return known;
  }
  if (format >= CU_AD_FORMAT_BC1_UNORM && format <= CU_AD_FORMAT_YUV444_16bit_SemiPlanar)
    refuse_format();
  throw Refusal{cudaErrorInvalidValue};
}

Format format_of(const device::Array& array) {
  return format_of(static_cast<CUarray_format>(array.format),
                   4 - std::ranges::count(array.image.format.bits, 0));
}

void* create_array(Call& call, const Format& format, cudaExtent extent, u32 flags,
                   std::optional<u32> levels) {
  const device::Device& device = call.device();
  if ((flags & (cudaArraySparse | cudaArrayDeferredMapping)) != 0)
    fail(Status::kNotSimulated, "sparse arrays and deferred mapping are not simulated");
  const bool has_layers = (flags & (cudaArrayLayered | cudaArrayCubemap)) != 0;
  require(flags < cudaArraySparse && extent.width != 0 &&
          is_within(device, extent, flags, levels.has_value()));
  require((flags & cudaArrayTextureGather) == 0 || (extent.height != 0 && extent.depth == 0));

  device::Array array{.dimensions = extent.height == 0                ? 1U
                                    : extent.depth == 0 || has_layers ? 2
                                                                      : 3,
                      .format = format.driver,
                      .flags = flags,
                      .device = device.index()};
  exec::Image& image = array.image;
  image.format = format.texel;
  image.width = extent.width;
  image.height = std::max<u32>(extent.height, 1);
  (has_layers ? image.layers : image.depth) = std::max<u32>(extent.depth, 1);
  if (levels) {
    array.levels =
        std::clamp<u32>(*levels, 1, std::bit_width(image.width | image.height | image.depth));
  }
  return exec::host_pointer(device::create_array(call.system.memory(), array, call.context().id));
}

void destroy_array(Call& call, const void* handle, bool is_mipmapped) {
  call.synchronise(call.system.device(array_of(call, handle, is_mipmapped).device));
  // Another thread may have freed it during the wait.
  if (!array_of(call, handle, is_mipmapped).is_level)
    device::destroy_array(call.system.memory(), exec::address_of(handle));
}

const device::Array& array_of(Call& call, const void* handle, bool is_mipmapped) {
  const device::Array* array = device::find_array(call.system.memory(), exec::address_of(handle));
  require(array != nullptr && (array->levels != 0) == is_mipmapped, cudaErrorInvalidResourceHandle);
  return *array;
}

void* level_of(Call& call, const void* mipmapped_array, u32 level) {
  require(level < array_of(call, mipmapped_array, true).levels);
  return exec::host_pointer(device::array_level(exec::address_of(mipmapped_array), level));
}

cudaExtent extent_of(const device::Array& array) {
  const exec::Image& image = array.image;
  return {image.width, array.dimensions > 1 ? image.height : 0,
          array.dimensions > 2 ? image.depth : image.layers};
}

ArrayStorage storage_of(Call& call, cudaArray_const_t array) {
  const exec::Image& image = array_of(call, array).image;
  return {{image.address, image.row_pitch, image.slice_pitch},
          {u64{image.width} * image.format.bytes(), image.height, image.slices()},
          image.format.bytes()};
}

void copy_across_rows(Call& call, Place to, Place from, u64 bytes, cudaMemcpyKind kind,
                      Manner manner) {
  // Plain memory is one endless row.
  const auto row_of = [&](const Place& place) {
    if (place.array == nullptr) return ~u64{0};
    const device::Extent extent = storage_of(call, place.array).extent;
    require(place.x < extent.width && place.y < extent.height &&
            bytes <= (extent.height - place.y) * extent.width - place.x);
    return extent.width;
  };
  const u64 to_row = row_of(to);
  const u64 from_row = row_of(from);
  while (bytes != 0) {
    const u64 width = std::min({bytes, to_row - to.x, from_row - from.x});
    const bool is_whole =
        (to.array == nullptr || width == to_row) && (from.array == nullptr || width == from_row);
    const u64 rows = is_whole ? bytes / width : 1;
    to.pitch = from.pitch = width;
    copy(call, {to, from, {width, rows}, kind}, manner);
    for (auto [place, row] : {std::pair{&to, to_row}, {&from, from_row}}) {
      if (place->array == nullptr) {
        place->address += width * rows;
      } else {
        place->y += (place->x + width * rows) / row;
        place->x = (place->x + width * rows) % row;
      }
    }
    bytes -= width * rows;
  }
}

}  // namespace warpsim::cuda
