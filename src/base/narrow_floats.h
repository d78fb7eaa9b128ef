// Between single precision and the two formats of 16 bits. With no branches, loops over them
// vectorise.
#pragma once

#include <bit>

#include "base/types.h"

namespace warpsim {

// These two read only the low bits.
inline f32 half_to_float(u32 bits) {
  const u32 magnitude = (bits & 0x7FFF) << 13;
  // Subnormal operands are slow on the host, so those go through an integer.
  const u32 small = std::bit_cast<u32>(static_cast<f32>(static_cast<s32>(bits & 0x3FF)) * 0x1p-24F);
  const u32 normal = magnitude + (magnitude >= 0x0F80'0000 ? 0x7000'0000 : 0x3800'0000);
  return std::bit_cast<f32>((magnitude < 0x0080'0000 ? small : normal) | (bits & 0x8000) << 16);
}

inline f32 brain_to_float(u32 bits) { return std::bit_cast<f32>(bits << 16); }

// These two round to nearest, and give the GPU's NaN.
inline u32 float_to_half(f32 value) {
  const auto bits = std::bit_cast<u32>(value);
  const auto magnitude = static_cast<s32>(bits & 0x7FFF'FFFF);
  // Adding one half leaves a subnormal's digits, rounded, at the end of the sum.
  const u32 small = std::bit_cast<u32>(std::bit_cast<f32>(magnitude) + 0.5F) & 0x7FF;
  const s32 normal = (magnitude - 0x3800'0000 + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  const u32 number = magnitude < 0x3880'0000 ? small : normal < 0x7C00 ? normal : 0x7C00;
  return magnitude > 0x7F80'0000 ? 0x7FFF : number | (bits >> 16 & 0x8000);
}

inline u32 float_to_brain(f32 value) {
  const auto bits = std::bit_cast<u32>(value);
  const u32 rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  return static_cast<s32>(bits & 0x7FFF'FFFF) > 0x7F80'0000 ? 0x7FFF : rounded;
}

}  // namespace warpsim
