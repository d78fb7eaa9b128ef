// Floating-point formats narrower than a double, and exact rounding into them.
#pragma once

#include <bit>

#include "exec/kernel.h"

namespace warpsim::isa {

struct Format {
  u32 exponent_bits;
  u32 fraction_bits;

  [[nodiscard]] constexpr u32 sign() const { return 1U << (exponent_bits + fraction_bits); }
  [[nodiscard]] constexpr u32 nan() const { return sign() - 1; }
  [[nodiscard]] constexpr u32 infinity() const { return sign() - (1U << fraction_bits); }
  [[nodiscard]] constexpr u32 largest() const { return infinity() - 1; }
  [[nodiscard]] constexpr s32 bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] constexpr u32 flushed(u32 bits) const {
    return (bits & infinity()) == 0 ? bits & sign() : bits;
  }

  [[nodiscard]] f64 decode(u32 bits) const;
  // With `finite`, what would be infinite is the largest number instead.
  [[nodiscard]] u32 encode(f64 value, exec::Rounding rounding = exec::Rounding::kNearest,
                           bool finite = false) const;
  // For `.ftz`: whether the value would be subnormal once rounded with no bound on the exponent.
  [[nodiscard]] bool is_tiny(f64 value, exec::Rounding rounding = exec::Rounding::kNearest) const {
    return (encode(2 * value, rounding) & nan()) < 2U << fraction_bits;
  }
};

constexpr Format kSingle{8, 23};

constexpr Format kHalf{5, 10};
constexpr Format kBrain{8, 7};

// kHalf.decode without branches, so that it vectorises.
inline f32 half_to_float(u32 bits) {
  const u32 magnitude = (bits & 0x7FFF) << 13;
  // Subnormal operands are slow on the host, so those go through an integer.
  const u32 small = std::bit_cast<u32>(static_cast<f32>(static_cast<s32>(bits & 0x3FF)) * 0x1p-24F);
  const u32 normal = magnitude + (magnitude >= 0x0F80'0000 ? 0x7000'0000 : 0x3800'0000);
  return std::bit_cast<f32>((magnitude < 0x0080'0000 ? small : normal) | (bits & 0x8000) << 16);
}

// a + b, rounded to odd: rounding that again, to any narrower format, is as rounding once.
f64 sticky_sum(f64 a, f64 b);

}  // namespace warpsim::isa
