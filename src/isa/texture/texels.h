// Descriptors and texels in memory, as textures and surfaces both need them.
#pragma once

#include "exec/memory/texture.h"
#include "isa/lanewise.h"

namespace warpsim::isa {

using Texel = std::array<u32, 4>;

constexpr u32 ones(u32 bits) { return (u64{1} << bits) - 1; }

inline bool has_sign(const exec::TexelFormat& format) {
  return format.kind == exec::ChannelKind::kSigned ||
         format.kind == exec::ChannelKind::kSignedNormal;
}

// It is beyond any that the APIs allow, and keeps an index within 32 bits.
constexpr u32 kLargestExtent = 1 << 29;

inline u32 extent_of(const exec::Image& image, u32 axis) {
  return axis == 0 ? image.width : axis == 1 ? image.height : image.depth;
}

// From floats, unless the format is of integers, to the nearest value that the format has.
void encode_texel(const exec::TexelFormat& format, const Texel& texel, std::byte* to);

// The cycles for which a warp holds the texture unit, when its coordinates are whole and when they
// are not (calibrate/textures.cu). Wide texels, and filtering beyond four, take further rounds.
constexpr u32 kPassesByIndex = 4;
constexpr u32 kPassesBySampling = 8;

enum class Geometry : u8 { k1d, k2d, k3d, kLayered1d, kLayered2d, kCube, kLayeredCube };

inline Geometry geometry_of(const Modifiers& modifiers) {
  if (modifiers.has("1d_buffer")) return Geometry::k1d;
  return static_cast<Geometry>(modifiers.choice({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"}));
}

// Whether the first coordinate is the layer.
constexpr bool is_layered(Geometry geometry) {
  return geometry >= Geometry::kLayered1d && geometry != Geometry::kCube;
}

// How many coordinates there are besides the layer.
constexpr u32 axes_of(Geometry geometry) {
  return std::array{1, 2, 3, 1, 2, 3, 3}[static_cast<std::size_t>(geometry)];
}

// Those of `lanes` that have the value of the first. Lanes may name different images.
template <class T>
LaneMask lanes_like_first(const T* values, LaneMask lanes) {
  const T first = values[std::countr_zero(lanes)];
  LaneMask alike = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) alike |= values[lane] == first ? kLaneBit[lane] : 0;
  return alike & lanes;
}

// Null if `handle` leads to none.
const exec::Descriptor* find_descriptor(const Context& context, u64 handle);
// Null unless it is a texture or a surface that has memory.
const exec::Descriptor* find_image(const Context& context, u64 handle);
// The same, but it faults.
const exec::Descriptor& descriptor_of(const Context& context, const MicroOp& op, u32 lane,
                                      u64 handle);
// That of a texture or a sampler. Faults.
exec::Sampler sampler_of(const Context& context, const MicroOp& op, u32 lane, u64 handle);

}  // namespace warpsim::isa
