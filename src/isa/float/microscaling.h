// The formats of 4 and 6 bits, and the scale factors that go with them, as the Open Compute
// Project's "Microscaling Formats" 1.0 has them. None has infinities, and only the scales have a
// NaN.
#pragma once

#include "isa/float/formats.h"

namespace warpsim::isa {

struct SmallFormat {
  u32 exponent_bits;
  u32 fraction_bits;

  [[nodiscard]] constexpr u32 sign() const { return 1U << (exponent_bits + fraction_bits); }

  // Reads only its own bits.
  [[nodiscard]] f32 decode(u32 bits) const {
    const u32 exponent = bits % sign() >> fraction_bits;
    const u32 significand =
        bits % (1U << fraction_bits) + (exponent == 0 ? 0 : 1U << fraction_bits);
    const f32 size = static_cast<f32>(significand << std::max(exponent, 1U)) /
                     static_cast<f32>(1U << ((1U << (exponent_bits - 1)) - 1 + fraction_bits));
    return (bits & sign()) != 0 ? -size : size;
  }

  // To nearest, ties to even. What is too large, and a NaN, become the largest number.
  [[nodiscard]] u32 encode(f32 value) const {
    if (std::isnan(value)) return sign() - 1;
    u32 code = 0;
    for (; code + 1 < sign(); ++code) {
      const f32 middle = (decode(code) + decode(code + 1)) / 2;
      if (std::abs(value) < middle || (std::abs(value) == middle && code % 2 == 0)) break;
    }
    return code | (std::signbit(value) ? sign() : 0);
  }
};

constexpr SmallFormat kE2m1{2, 1};
constexpr SmallFormat kE2m3{2, 3};
constexpr SmallFormat kE3m2{3, 2};

// A power of two, with the exponent of a float.
inline f32 ue8m0_to_float(u32 bits) {
  bits &= 0xFF;
  return std::bit_cast<f32>(bits == 0xFF ? 0x7FFF'FFFF : bits == 0 ? 0x0040'0000 : bits << 23);
}

}  // namespace warpsim::isa
