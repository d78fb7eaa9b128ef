// The tensor core's arithmetic, on tiles as registers hold them (see matrix.h).
//
// One step adds up to 16 products to a sum, and rounds once. As measured on an H100, it aligns all
// terms to the largest exponent, where a product's is the sum of its factors'; cuts each off after
// 25 fraction bits; and adds what is left exactly. It then truncates to f32, or rounds to f16.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "isa/float/halves.h"

namespace warpsim::isa::tensor {

using exec::kWarpSize;
using exec::Lanes;

// The binary digits that some numbers have between them, from 2^-12 up. Where the terms of a sum
// have few, nothing is cut off, and plain multiply-adds give the same result much sooner.
struct Digits {
  static constexpr s32 kFraction = 12;
  static constexpr s32 kMany = -1;

  static s32 of(f32 value) {
    constexpr auto kLimit = std::bit_cast<s32>(0x1p18F);
    const s32 magnitude = std::bit_cast<s32>(value) & 0x7FFF'FFFF;
    const auto whole = static_cast<s32>(std::bit_cast<f32>(std::min(magnitude, kLimit)) * 0x1p12F);
    // The mask hides from the compiler that this is a rounding, which it would not vectorise.
    const f32 again = static_cast<f32>(whole & 0x7FFF'FFFF) * 0x1p-12F;
    return whole | (std::bit_cast<s32>(again) == magnitude ? 0 : kMany);
  }

  static u32 of(const FloatPairs& values) {
    s32 digits = 0;
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      digits |= of(values[0][lane]) | of(values[1][lane]);
    return digits;
  }

  // A look at two numbers spares most real data the full count.
  static u32 of_factors(const FloatPairs& values) {
    const bool is_long =
        (std::bit_cast<u32>(values[0][0]) | std::bit_cast<u32>(values[1][0])) % 0x4000 != 0;
    return is_long ? kMany : of(values);
  }

  // Whether a float holds every partial sum of an addend and 16 products.
  static bool are_few(u32 a, u32 b, const FloatPairs& addends) {
    if (static_cast<s32>(a | b) == kMany) return false;
    const u32 c = of(addends);
    const auto width = [](u32 digits) { return 32 - std::countl_zero(digits); };
    const s32 lowest =
        std::min(std::countr_zero(a) + std::countr_zero(b) - kFraction, std::countr_zero(c));
    return std::max(width(a) + width(b) - kFraction + 4, width(c)) - lowest < 24;
  }
};

// Two numbers for each lane, of A or of B. Which k they stand for matters only in that the two
// matrices agree.
struct Factors {
  // These stand in for exponents, so that the largest sum of two tells what kind of terms there
  // are.
  static constexpr s16 kZero = -2000;
  static constexpr s16 kAbsent = -3000;  // a gap in a sparse matrix, which not even a NaN can fill
  static constexpr s16 kNotFinite = 5000;

  FloatPairs values;
  alignas(64) s16 exponents[kWarpSize][2];
  u32 digits;

  // All in 16 bits, for twice the elements to a vector.
  template <bool kIsBrain>
  static s16 exponent_of(u16 bits) {
    constexpr s16 kShift = kIsBrain ? kBrain.fraction_bits : kHalf.fraction_bits;
    constexpr s16 kBias = kIsBrain ? kBrain.bias() : kHalf.bias();
    const auto magnitude = static_cast<s16>(bits & 0x7FFF);
    const auto field = static_cast<s16>(magnitude >> kShift);
    const auto exponent = static_cast<s16>(field - kBias);
    const s16 subnormal = magnitude == 0 ? kZero : s16{1 - kBias};
    const s16 finite = field == 0 ? subnormal : exponent;
    return field == 2 * kBias + 1 ? kNotFinite : finite;
  }

  template <bool kIsBrain, u32 kWidth>
  void decode_pairs(const u32* __restrict words) {
    const auto* halves = reinterpret_cast<const u16*>(words);
    auto* out = reinterpret_cast<s16*>(exponents);
    for (u32 i = 0; i < 2 * kWarpSize; ++i) out[i] = exponent_of<kIsBrain>(halves[i]);
    Halves<kWidth>::unpack(words, kIsBrain, values);
    digits = Digits::of_factors(values);
  }

  void decode_tf32(const u32* __restrict first, const u32* __restrict second) {
    const auto decode = [this](u32 lane, u32 which, u32 word) {
      values[which][lane] = std::bit_cast<f32>(word >> 13 << 13);
      exponents[lane][which] = exponent_of<true>(word >> 16 | (word >> 13 & 7));
    };
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      decode(lane, 0, first[lane]);
      decode(lane, 1, second[lane]);
    }
    digits = Digits::of_factors(values);
  }
};

// Interleaves the two halves of an array, which vectorises where a transposition would not.
template <class T, std::size_t kCount>
std::array<T, kCount> riffled(const std::array<T, kCount>& in) {
  std::array<T, kCount> out;
#pragma GCC unroll 1
  for (std::size_t i = 0; i < kCount / 2; ++i) {
    out[2 * i] = in[i];
    out[2 * i + 1] = in[kCount / 2 + i];
  }
  return out;
}

using Words = std::array<u32, kWarpSize>;

// A register of B must be put in this order before it is decoded: the four lanes of a row of D
// then find their columns side by side.
inline Words by_columns(const u32* lanes) {
  Words words;
  std::memcpy(words.data(), lanes, sizeof words);
  return riffled(riffled(words));
}

// A tile of the accumulator: its even columns, then its odd ones.
using Sums = FloatPairs;

// One step for one element, whatever the numbers are.
f32 accumulate_one(const Factors* left, const Factors* right, u32 count, u32 lane, u32 odd,
                   f32 addend, bool is_half);

constexpr s32 kKeptBits = 25;
constexpr s32 kLeastExponent = -133;  // to which terms are ever aligned

// The loops that a compiler does not vectorise by itself, for vectors of `kWidth` words.
template <u32 kWidth>
class Core {
 public:
  // One step on `count` tiles along k. With `is_half` the sums are halves, held as floats.
  static void accumulate(const Factors* left, const Factors* right, u32 count, Sums& sums,
                         bool is_half) {
    u32 a = 0;
    u32 b = 0;
    for (u32 k = 0; k < count; ++k) {
      a |= left[k].digits;
      b |= right[k].digits;
    }
    if (Digits::are_few(a, b, sums)) {
      add_whole_products(left, right, count, sums);
    } else {
      align_and_add(left, right, count, sums, is_half);
    }
  }

  // For signed 16-bit numbers, two to a word. `right` is in the order of by_columns.
  static void accumulate_integers(const Lanes<s32>& left, const Lanes<s32>& right,
                                  std::array<Lanes<s32>, 2>& sums) {
    for (u32 first = 0; first < kWarpSize; first += kWidth) {
      for_each_pair(&left[first], right.data(), [&](u32 odd, const Floats& a, const Floats& b) {
        Integers dot;
        Vectors<kWidth>::dot_pairs(reinterpret_cast<Integers>(a), reinterpret_cast<Integers>(b),
                                   dot);
        vector_at<kWidth>(sums[odd][first]) += dot;
      });
    }
  }

 private:
  using Floats = Vector<f32, kWidth>;
  using Integers = Vector<s32, kWidth>;
  using Shorts = Vector<s16, 2 * kWidth>;
  using Quad = Vector<f32, 4>;

  static void add_whole_products(const Factors* left, const Factors* right, u32 count, Sums& sums) {
    for (u32 first = 0; first < kWarpSize; first += kWidth) {
      // Two chains for each sum hide the latency. Starting one at +0 leaves no -0.
      Floats low[2] = {vector_at<kWidth>(sums[0][first]), vector_at<kWidth>(sums[1][first])};
      Floats high[2] = {};
      const auto add_to = [](Floats* chain) {
        return [chain](u32 odd, const Floats& a, const Floats& b) {
          Vectors<kWidth>::add_product(a, b, chain[odd]);
        };
      };
      for (u32 k = 0; k < count; ++k) {
        for_each_pair(&left[k].values[0][first], right[k].values[0].data(), add_to(low));
        for_each_pair(&left[k].values[1][first], right[k].values[1].data(), add_to(high));
      }
      for (u32 odd = 0; odd < 2; ++odd) vector_at<kWidth>(sums[odd][first]) = low[odd] + high[odd];
    }
  }

  static void align_and_add(const Factors* left, const Factors* right, u32 count, Sums& sums,
                            bool is_half) {
    Lanes<s32> tops[2];
    Lanes<s32> totals[2];
    Sums scales;
    find_largest_exponents(left, right, count, tops);
    const s32 least = is_half ? 1 - kHalf.bias() : 1 - kSingle.bias();
    const f32 vanishing = is_half ? 0x1p-25F : 0;  // what rounds to zero gives +0
    s32 is_unusual = 0;
    for (u32 odd = 0; odd < 2; ++odd) {
#pragma GCC ivdep
      for (u32 lane = 0; lane < kWarpSize; ++lane) {
        const s32 magnitude = std::bit_cast<s32>(sums[odd][lane]) & 0x7FFF'FFFF;
        const s32 own = magnitude == 0 ? Factors::kZero : std::max((magnitude >> 23) - 127, least);
        const s32 top = std::max({tops[odd][lane] >> 16, tops[odd][lane] << 16 >> 16, own});
        tops[odd][lane] = top < Factors::kZero / 2 ? 0 : top;
        is_unusual |= std::abs(tops[odd][lane]) > kWidestExponent ? 1 : 0;
        scales[odd][lane] = power_of_two(kKeptBits - tops[odd][lane]);
      }
    }
    if (is_unusual == 0) {
      add_truncated_products(left, right, count, scales, totals);
      for (const Lanes<s32>& some : totals) {
        for (const s32 total : some) is_unusual |= std::abs(total) > kLargestTotal ? 1 : 0;
      }
    }
    for (u32 odd = 0; odd < 2; ++odd) {
      if (is_unusual != 0) {
        for (u32 lane = 0; lane < kWarpSize; ++lane)
          sums[odd][lane] = accumulate_one(left, right, count, lane, odd, sums[odd][lane], is_half);
        continue;
      }
#pragma GCC ivdep
      for (u32 lane = 0; lane < kWarpSize; ++lane) {
        const s32 total = totals[odd][lane] + static_cast<s32>(sums[odd][lane] * scales[odd][lane]);
        const f32 sum = shortened(total, is_half) * power_of_two(tops[odd][lane] - kKeptBits);
        sums[odd][lane] = std::abs(sum) > vanishing ? sum : 0;
      }
    }
  }

  // Within these, no product or result leaves the range of a float, and no total that of a word.
  static constexpr s32 kWidestExponent = 100;
  static constexpr s32 kLargestTotal = 0x7800'0000;

  static f32 power_of_two(s32 exponent) {
    return std::bit_cast<f32>(static_cast<u32>(exponent + 127) << 23);
  }

  // Towards zero, or to odd for a value that will be rounded again.
  static f32 shortened(s32 total, bool to_odd) {
    const auto nearest = static_cast<f32>(total);
    const s32 excess = std::abs(static_cast<s32>(nearest)) - std::abs(total);
    const u32 truncated = std::bit_cast<u32>(nearest) - (excess > 0 ? 1 : 0);
    return std::bit_cast<f32>(truncated | (excess != 0 ? static_cast<u32>(to_odd) : 0));
  }

  template <u32 kQuarter, class Visit, std::size_t... kLane>
  static void visit_quarter(const Floats& rows, const Quad* columns, Visit visit,
                            std::index_sequence<kLane...> /*lanes*/) {
    const Floats a = __builtin_shufflevector(rows, rows, (kLane / 4 * 4 + kQuarter)...);
    for (u32 odd = 0; odd < 2; ++odd) {
      Floats b;
      Vectors<kWidth>::repeat(columns[4 * odd + kQuarter], b);
      visit(odd, a, b);
    }
  }

  // Calls `visit(odd, a, b)` with the words of A and B that meet in each lane, for each of the four
  // lanes that share a row.
  template <class Visit>
  static void for_each_pair(const void* left, const void* right, Visit visit) {
    const Floats rows = *static_cast<const Floats*>(left);
    const auto* columns = static_cast<const Quad*>(right);
    constexpr auto kLanes = std::make_index_sequence<kWidth>();
    visit_quarter<0>(rows, columns, visit, kLanes);
    visit_quarter<1>(rows, columns, visit, kLanes);
    visit_quarter<2>(rows, columns, visit, kLanes);
    visit_quarter<3>(rows, columns, visit, kLanes);
  }

  // Each word of `tops` gets two candidates.
  static void find_largest_exponents(const Factors* left, const Factors* right, u32 count,
                                     Lanes<s32>* tops) {
    for (u32 first = 0; first < kWarpSize; first += kWidth) {
      Shorts top[2] = {Shorts{} + Factors::kZero, Shorts{} + Factors::kZero};
      for (u32 k = 0; k < count; ++k) {
        for_each_pair(left[k].exponents[first], right[k].exponents,
                      [&](u32 odd, const Floats& a, const Floats& b) {
                        const Shorts sum =
                            reinterpret_cast<Shorts>(a) + reinterpret_cast<Shorts>(b);
                        const Shorts old = top[odd];
                        top[odd] = sum > old ? sum : old;
                      });
      }
      for (u32 odd = 0; odd < 2; ++odd) *reinterpret_cast<Shorts*>(&tops[odd][first]) = top[odd];
    }
  }

  static void add_truncated_products(const Factors* left, const Factors* right, u32 count,
                                     const Sums& scales, Lanes<s32>* totals) {
    for (u32 first = 0; first < kWarpSize; first += kWidth) {
      Integers total[2] = {};
      const auto add = [&](u32 odd, const Floats& a, const Floats& b) {
        const Floats scale = vector_at<kWidth>(scales[odd][first]);
        total[odd] += __builtin_convertvector(a * b * scale, Integers);
      };
      for (u32 k = 0; k < count; ++k) {
        for (u32 which = 0; which < 2; ++which)
          for_each_pair(&left[k].values[which][first], right[k].values[which].data(), add);
      }
      for (u32 odd = 0; odd < 2; ++odd) vector_at<kWidth>(totals[odd][first]) = total[odd];
    }
  }
};

}  // namespace warpsim::isa::tensor
