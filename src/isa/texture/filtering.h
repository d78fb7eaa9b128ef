// The texture unit's arithmetic, as measured on an H100: from stored texels and weights to a
// result.
#pragma once

#include "isa/texture/taps.h"

namespace warpsim::isa {

// The texel that stands for a border colour.
void encode_border(const exec::Descriptor& texture, Texel colour, std::byte* to);

// One of a fetch's four results: floats, unless the format is of integers. A single tap is only
// converted. More are filtered, and come in fours, each from one plane of the texture.
void component_of(exec::Simd simd, const exec::Descriptor& texture, u32 index,
                  std::span<const Tap> taps, Lanes<u32>& values);

}  // namespace warpsim::isa
