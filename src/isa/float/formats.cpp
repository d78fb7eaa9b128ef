#include "isa/float/formats.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace warpsim::isa {
namespace {

using exec::Rounding;

constexpr s32 kDoubleFraction = 52;
constexpr s32 kDoubleBias = 1023;

f64 power_of_two(s32 exponent) {
  return std::bit_cast<f64>(static_cast<u64>(exponent + kDoubleBias) << kDoubleFraction);
}

}  // namespace

f64 Format::decode(u32 bits) const {
  const u32 magnitude = bits & nan();
  const auto exponent = static_cast<s32>(magnitude >> fraction_bits);
  const u32 significand =
      magnitude % (1U << fraction_bits) + (exponent == 0 ? 0 : 1U << fraction_bits);
  f64 value =
      significand * power_of_two(std::max(exponent, 1) - bias() - static_cast<s32>(fraction_bits));
  if (magnitude > largest()) {
    const u64 payload = u64{magnitude - infinity()} << (kDoubleFraction - fraction_bits);
    const u64 quiet = payload != 0 ? u64{1} << (kDoubleFraction - 1) : 0;
    value = std::bit_cast<f64>(std::bit_cast<u64>(std::numeric_limits<f64>::infinity()) | payload |
                               quiet);
  }
  return (bits & sign()) != 0 ? -value : value;
}

u32 Format::encode(f64 value, Rounding rounding, bool finite) const {
  if (std::isnan(value)) return nan();
  const bool is_negative = std::signbit(value);
  const u32 sign_bit = is_negative ? sign() : 0;
  if (value == 0) return sign_bit;
  const bool rounds_away = rounding == (is_negative ? Rounding::kDown : Rounding::kUp);

  const auto bits = std::bit_cast<u64>(std::abs(value));
  const s32 exponent = static_cast<s32>(bits >> kDoubleFraction) - kDoubleBias + bias();
  const u64 significand = bits % (u64{1} << kDoubleFraction) | u64{1} << kDoubleFraction;
  const s32 dropped =
      std::min(kDoubleFraction - static_cast<s32>(fraction_bits) + std::max(1 - exponent, 0), 60);
  const u64 rest = significand % (u64{1} << dropped);
  const u64 half = u64{1} << (dropped - 1);
  // The significand's leading one adds itself to the exponent, as does a carry from rounding.
  u64 code =
      (static_cast<u64>(std::max(exponent - 1, 0)) << fraction_bits) + (significand >> dropped);
  if (rounding == Rounding::kNearest) {
    code += rest > half || (rest == half && code % 2 != 0) ? 1 : 0;
  } else {
    code += rounds_away && rest != 0 ? 1 : 0;
  }
  if (code <= largest()) return sign_bit | code;
  const bool overflows = std::isinf(value) || rounding == Rounding::kNearest || rounds_away;
  return sign_bit | (largest() + (overflows && !finite ? 1 : 0));
}

f64 sticky_sum(f64 a, f64 b) {
  const f64 sum = a + b;
  if (!std::isfinite(sum)) return sum;
  const f64 b_kept = sum - a;
  const f64 lost = (a - (sum - b_kept)) + (b - b_kept);
  const auto bits = std::bit_cast<u64>(sum);
  if (lost == 0 || bits % 2 != 0) return sum;
  return std::bit_cast<f64>(std::signbit(lost) == std::signbit(sum) ? bits + 1 : bits - 1);
}

}  // namespace warpsim::isa
