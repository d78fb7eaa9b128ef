#include "isa/tensor/tensor_core.h"

#include <cmath>

#include "isa/numbers.h"

namespace warpsim::isa::tensor {
namespace {

f32 accumulate_one(const Factors* left, const Factors* right, u32 count, u32 lane, u32 odd,
                   f32 addend, bool is_half) {
  const auto for_each_product = [&](auto visit) {
    for (u32 term = 0; term < 8 * count; ++term) {
      const Factors& a = left[term / 8];
      const Factors& b = right[term / 8];
      const u32 quarter = term / 2 % 4;
      const u32 which = term % 2;
      const u32 in_row = lane / 4 * 4 + quarter;
      const u32 in_column = 8 * quarter + 4 * odd + lane % 4;
      if (a.exponents[in_row][which] == Factors::kAbsent) continue;
      visit(f64{a.values[which][in_row]} * b.values[which][in_column],
            a.exponents[in_row][which] + b.exponents[in_column][which]);
    }
  };
  const Format format = is_half ? kHalf : kSingle;
  f64 rough = addend;
  s32 top = addend == 0 ? kLeastExponent : std::max(std::ilogb(addend), 1 - format.bias());
  for_each_product([&](f64 product, s32 exponent) {
    rough += product;
    top = std::max(top, exponent);
  });
  if (!std::isfinite(rough)) return static_cast<f32>(rough);

  const f64 scale = std::ldexp(1., kKeptBits - top);
  f64 total = std::trunc(addend * scale);
  for_each_product([&](f64 product, s32 /*exponent*/) { total += std::trunc(product * scale); });
  total /= scale;
  // Unlike IEEE's truncation, this one overflows to infinity.
  const bool truncates = !is_half && std::abs(total) < 0x1p128;
  const u32 bits =
      format.encode(total, truncates ? exec::Rounding::kZero : exec::Rounding::kNearest);
  if (bits == format.sign()) return 0;
  return is_half ? half_to_float(bits) : std::bit_cast<f32>(bits);
}

}  // namespace

void accumulate_each(const Factors* left, const Factors* right, u32 count, const f32* even,
                     const f32* odd, bool is_half, Sums& out) {
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    out[0][lane] = canonical(accumulate_one(left, right, count, lane, 0, even[lane], is_half));
    out[1][lane] = canonical(accumulate_one(left, right, count, lane, 1, odd[lane], is_half));
  }
}

}  // namespace warpsim::isa::tensor
