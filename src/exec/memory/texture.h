// What a kernel knows of a texture, a sampler or a surface. A handle is the device address of a
// Descriptor, so execution needs no table.
#pragma once

#include <algorithm>
#include <array>

#include "base/types.h"

namespace warpsim::exec {

// What a channel's bits mean. The last three are read as floats.
enum class ChannelKind : u8 { kUnsigned, kSigned, kUnsignedNormal, kSignedNormal, kFloat };

struct TexelFormat {
  ChannelKind kind = ChannelKind::kUnsigned;
  std::array<u8, 4> bits{};  // of each channel, from the lowest bit up; 0 if it is absent

  // A power of two up to 16.
  [[nodiscard]] u32 bytes() const { return divide_up(bits[0] + bits[1] + bits[2] + bits[3], 8); }
  [[nodiscard]] bool is_integer() const { return kind <= ChannelKind::kSigned; }
};

// Texels in memory, row by row and slice by slice. A slice is a layer, a cube's face, or one step
// of depth.
struct Image {
  u64 address = 0;
  u64 row_pitch = 0;
  u64 slice_pitch = 0;
  u32 width = 1;
  u32 height = 1;
  u32 depth = 1;
  u32 layers = 0;  // 0 unless it is layered or a cubemap, which has six for each cube
  TexelFormat format{};

  [[nodiscard]] u32 slices() const { return std::max(depth, layers); }
  [[nodiscard]] u64 bytes() const { return slice_pitch * slices(); }

  // With the pitches that arrays have.
  [[nodiscard]] Image packed() const {
    Image image = *this;
    image.row_pitch = round_up(u64{width} * format.bytes(), 64);
    image.slice_pitch = image.row_pitch * height;
    return image;
  }

  // The levels of a mipmap follow one another.
  [[nodiscard]] Image level(u32 index) const {
    Image image = *this;
    for (; index != 0; --index) {
      image.address += image.bytes();
      for (u32* extent : {&image.width, &image.height, &image.depth})
        *extent = std::max(*extent / 2, 1U);
      image = image.packed();
    }
    return image;
  }
};

// These two are numbered as in PTX.
enum class AddressMode : u8 { kWrap, kMirror, kClampHalfway, kClamp, kBorder };
enum class Filter : u8 { kNearest, kLinear };

struct Sampler {
  bool is_normalised = false;  // coordinates run from 0 to 1
  bool is_seamless = false;    // filtering crosses the edges of a cube
  Filter filter = Filter::kNearest;
  Filter level_filter = Filter::kNearest;
  std::array<AddressMode, 3> address_modes{AddressMode::kClamp, AddressMode::kClamp,
                                           AddressMode::kClamp};
  std::array<u32, 4> border{};  // bits: of floats, unless the format is of integers
  f32 level_bias = 0;
  f32 least_level = 0;
  f32 most_level = 0;
};

// The handle of a sampler may also be its settings, so that a kernel can make one from a literal.
// The top bit marks it; bit 0 is is_normalised, bit 1 the filter, and bits 2 to 4 the address mode.
constexpr u64 kLiteralSampler = u64{1} << 63;

constexpr u64 literal_sampler(bool is_normalised, Filter filter, AddressMode mode) {
  return kLiteralSampler | static_cast<u64>(mode) << 2 | static_cast<u64>(filter) << 1 |
         static_cast<u64>(is_normalised);
}

// Where one of a fetch's four results comes from.
enum class Component : u8 { kFirst, kSecond, kThird, kFourth, kZero, kOne };

struct Descriptor {
  // Unlikely numbers, so that a stray handle is known for one.
  enum class Kind : u32 { kNone, kTexture = 0x7E87'0001, kSampler, kSurface };

  Kind kind = Kind::kNone;
  Image image{};
  u32 levels = 1;
  bool is_buffer = false;   // linear memory of one dimension, fetched by index
  bool is_pitched = false;  // linear memory of two
  bool is_cubemap = false;
  bool is_srgb = false;
  // A channel that the format lacks reads as 0.
  std::array<Component, 4> components{Component::kFirst, Component::kSecond, Component::kThird,
                                      Component::kFourth};
  // What txq and suq answer, in the numbers of the API.
  u32 channel_order = 0;
  u32 channel_data_type = 0;
  // A texture's own is used by a fetch that names no sampler.
  Sampler sampler{};
  // A view may leave out layers at either end.
  u32 layers_before = 0;
  u32 layers_after = 0;
  bool is_reference = false;  // a variable of a module, not an object
  u32 dimensions = 3;         // not counting layers

  [[nodiscard]] u32 layers() const { return image.layers - layers_before - layers_after; }
};

}  // namespace warpsim::exec
