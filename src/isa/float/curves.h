// The special-function unit's curves: each is a table of quadratic pieces in fixed point. A
// position on a curve is the number of its piece, and under that 17 bits for the place within it.
#pragma once

#include <initializer_list>
#include <utility>

#include "base/types.h"

namespace warpsim::isa {

constexpr u32 kPlaceBits = 17;

struct Piece {
  u32 constant;  // without its last byte
  s32 slope;
  s32 curvature;
};

// A value on a curve, of 40 bits.
struct Point {
  u32 high;
  u32 last_byte;
};

// The top bits of a place's square, from its own top 15. The unit leaves out the partial products
// that are too small to matter.
template <u32... kRow>
u16 rough_square(u16 top, std::integer_sequence<u32, kRow...> /*rows*/) {
  const auto row = [top]<u32 kBit>(std::integral_constant<u32, kBit>) -> u16 {
    const auto below = static_cast<u16>((top & ((1 << kBit) - 1)) + (1 << (kBit - 1)));
    return static_cast<u16>(top & 1 << kBit) != 0 ? static_cast<u16>(below >> (14 - kBit)) : u16{0};
  };
  return (row(std::integral_constant<u32, 8 + kRow>()) + ...);
}

inline u16 rough_square(u32 position) {
  return rough_square(position >> 2 & 0x7FFF, std::make_integer_sequence<u32, 7>());
}

struct Curve {
  static constexpr u32 kMostPieces = 128;
  static constexpr u32 kCurvatureBits = 13;

  constexpr Curve(u8 last_byte, std::initializer_list<Piece> pieces) : last_byte(last_byte) {
    for (u32 i = 0; const Piece& piece : pieces) {
      constants[i] = piece.constant;
      factors[i++] =
          piece.slope << kCurvatureBits | (piece.curvature & ((1 << kCurvatureBits) - 1));
    }
  }

  // In 32-bit arithmetic, so that it vectorises well.
  [[nodiscard]] Point on_piece(u32 constant, u32 both_factors, u32 position, u16 square) const {
    const s32 slope = static_cast<s32>(both_factors) >> kCurvatureBits;
    const s32 curvature =
        static_cast<s32>(both_factors << (32 - kCurvatureBits)) >> (32 - kCurvatureBits);
    const s32 small = slope * static_cast<s32>(position & 0xFF) + curvature * square + last_byte;
    const s32 large = slope * static_cast<s32>(position >> 8 & 0x1FF);
    return {constant + large + (small >> 8), static_cast<u32>(small & 0xFF)};
  }

  [[nodiscard]] Point at(u32 position) const {
    const u32 piece = position >> kPlaceBits;
    return on_piece(constants[piece], factors[piece], position, rough_square(position));
  }

  alignas(64) u32 constants[kMostPieces]{};
  u32 factors[kMostPieces]{};
  s32 last_byte;  // of every constant
};

extern const Curve kReciprocal;   // on [1, 2), times 2^40
extern const Curve kInverseRoot;  // on [1, 2) and [2, 4), times 2^40
extern const Curve kRoot;         // likewise, without its leading one
extern const Curve kExponential;  // 2^x on [0, 1), times 2^38
extern const Curve kLogarithm;    // on [1, 2), times 2^38
extern const Curve kSine;         // on a quarter turn, times 2^37

// tanh from 2^-8 to 8, with this many pieces from each power of two to the next. A value is times
// 2^39, and below one half also divided by twice that power.
constexpr u32 kTangentPieceCounts[] = {1, 1, 1, 2, 2, 4, 4, 4, 8, 16, 8};
extern const Piece kTangentPieces[51];

}  // namespace warpsim::isa
