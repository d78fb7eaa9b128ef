// The texture unit's arithmetic, as measured on an H100: from stored texels and weights to a
// result.
#pragma once

#include <span>

#include "isa/texture/texels.h"

namespace warpsim::isa {

// Positions, levels and weights have eight bits of fraction.
constexpr u32 kWholeWeight = 256;

// A texel as it is stored, and its share of the result.
struct Tap {
  Texel texel;
  u32 weight;
};

// The texel that stands for a border colour.
Texel as_stored(const exec::Descriptor& texture, Texel colour);
// Floats, unless the format is of integers.
Texel unfiltered(const exec::Descriptor& texture, const Texel& stored);
// The same for one channel of a warp's texels.
void convert_unfiltered(const exec::Descriptor& texture, u32 channel, Lanes<u32>& values);
// What a component that is always 1 reads as.
inline u32 one_of(const exec::TexelFormat& format) {
  return format.is_integer() ? 1 : to_stored(1.0F);
}
// The taps come in fours, each from one plane of the texture.
Texel filtered(const exec::Descriptor& texture, std::span<const Tap> taps);

}  // namespace warpsim::isa
