// Floating-point formats narrower than a double, and exact rounding into them.
#pragma once

#include <bit>
#include <cmath>

#include "base/narrow_floats.h"
#include "exec/kernel.h"

namespace warpsim::isa {

struct Format {
  u32 exponent_bits;
  u32 fraction_bits;
  bool has_infinity = true;  // without it, only the last code is not a number

  [[nodiscard]] constexpr u32 sign() const { return 1U << (exponent_bits + fraction_bits); }
  [[nodiscard]] constexpr u32 nan() const { return sign() - 1; }
  [[nodiscard]] constexpr u32 infinity() const { return sign() - (1U << fraction_bits); }
  [[nodiscard]] constexpr u32 largest() const { return (has_infinity ? infinity() : nan()) - 1; }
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
constexpr Format kE4m3{4, 3, false};
constexpr Format kE5m2{5, 2};

// Every 8-bit number is also a half. These read only the low bits.
inline u32 e5m2_to_half(u32 bits) { return (bits & 0xFF) << 8; }

inline u32 e4m3_to_half(u32 bits) {
  const u32 magnitude = bits & 0x7F;
  const u32 small = std::bit_cast<u32>(static_cast<f32>(static_cast<s32>(magnitude)) * 0x1p-121F);
  const u32 number = magnitude < 8 ? small >> 13 : (magnitude << 7) + 0x2000;
  return magnitude == 0x7F ? kHalf.nan() : number | (bits & 0x80) << 8;
}

inline f64 quieted(f64 nan) { return std::bit_cast<f64>(std::bit_cast<u64>(nan) | u64{1} << 51); }

// Double precision passes on a NaN operand. Of several, the first named here wins.
template <class... Operands>
f64 with_nans(f64 result, f64 first, Operands... rest) {
  if constexpr (sizeof...(rest) != 0) {
    result = with_nans(result, rest...);
  } else {
    result = std::isnan(result) ? std::bit_cast<f64>(0xFFF8'0000'0000'0000) : result;
  }
  return std::isnan(first) ? quieted(first) : result;
}

// a + b, rounded to odd: rounding that again, to any narrower format, is as rounding once.
f64 sticky_sum(f64 a, f64 b);

}  // namespace warpsim::isa
