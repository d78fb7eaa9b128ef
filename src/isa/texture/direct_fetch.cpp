#include "isa/texture/direct_fetch.h"

#include <cstring>

namespace warpsim::isa {
namespace {

using exec::Descriptor;

bool is_direct(const Descriptor& texture, const exec::Sampler& sampler, const WarpLookup& lookup) {
  const exec::TexelFormat& format = texture.image.format;
  const auto is_uniform = [&](u8 bits) { return bits == 0 || bits == format.bits[0]; };
  if (lookup.geometry > Geometry::k3d || texture.levels != 1 || texture.image.layers != 0 ||
      format.bits[0] % 8 != 0 || !std::ranges::all_of(format.bits, is_uniform)) {
    return false;
  }
  if (lookup.is_by_index) return texture.is_buffer == (lookup.geometry == Geometry::k1d);
  return !sampler.is_normalised &&
         (sampler.filter == exec::Filter::kNearest || format.is_integer());
}

// Returns false if a lane is outside the image.
bool locate(const exec::Image& image, const WarpLookup& lookup, LaneMask mask,
            Lanes<u64>& addresses) {
  const std::array<u32, 3> extents{image.width, image.height, image.depth};
  const std::array<u64, 3> pitches{image.format.bytes(), image.row_pitch, image.slice_pitch};
  addresses.fill(image.address);
  LaneMask outside = 0;
  for (u32 axis = 0; axis < axes_of(lookup.geometry); ++axis) {
    Lanes<u32> indices;
    std::copy_n(lookup.at[axis], kWarpSize, indices.begin());
    if (!lookup.is_by_index) {
      // Floats from +0 up are in the order of their bits. The unit clamps them at 2^24.
      const u32 limit = to_stored(0x1p24F);
      for (u32& index : indices) {
        const auto whole = static_cast<s32>(from_stored<f32>(std::min(index, limit)));
        index = index < limit ? whole : ~0U;
      }
    }
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      outside |= indices[lane] >= extents[axis] ? kLaneBit[lane] : 0;
      addresses[lane] += indices[lane] * pitches[axis];
    }
  }
  return (outside & mask) == 0;
}

template <class Stored>
void load_channel(const Lanes<u64>& addresses, u32 channel, Lanes<u32>& values) {
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    Stored value;
    std::memcpy(&value, exec::host_pointer(addresses[lane] + channel * sizeof value), sizeof value);
    values[lane] = value;  // NOLINT(bugprone-signed-char-misuse): a signed channel is extended
  }
}

void load_channel(const exec::TexelFormat& format, const Lanes<u64>& addresses, u32 channel,
                  Lanes<u32>& values) {
  const bool is_signed = has_sign(format);
  switch (format.bits[channel]) {
    case 0:
      return values.fill(0);
    case 8:
      return is_signed ? load_channel<s8>(addresses, channel, values)
                       : load_channel<u8>(addresses, channel, values);
    case 16:
      return is_signed ? load_channel<s16>(addresses, channel, values)
                       : load_channel<u16>(addresses, channel, values);
    default:
      return load_channel<u32>(addresses, channel, values);
  }
}

}  // namespace

std::optional<WarpTexels> fetch_directly(const Descriptor& texture, const exec::Sampler& sampler,
                                         const WarpLookup& lookup, TexelReader& reader,
                                         LaneMask mask) {
  const exec::TexelFormat& format = texture.image.format;
  Lanes<u64> addresses;
  if (!is_direct(texture, sampler, lookup) || !locate(texture.image, lookup, mask, addresses))
    return std::nullopt;
  reader.admit(addresses, format.bytes(), mask);
  for (const u32 lane : SetBits(~mask)) addresses[lane] = addresses[std::countr_zero(mask)];

  WarpTexels texels;
  for (u32 i = 0; i < 4; ++i) {
    const exec::Component component = texture.components[i];
    if (component >= exec::Component::kZero) {
      texels[i].fill(component == exec::Component::kOne ? one_of(format) : 0);
      continue;
    }
    load_channel(format, addresses, static_cast<u32>(component), texels[i]);
    convert_unfiltered(texture, static_cast<u32>(component), texels[i]);
  }
  return texels;
}

}  // namespace warpsim::isa
