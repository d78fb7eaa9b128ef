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

// Two numbers for each lane, of A or of B. Which k they stand for matters only in that the two
// matrices agree.
struct Factors {
  // These are added to exponents, so that the largest sum of two tells what kind of terms there
  // are.
  static constexpr s16 kZero = -2000;
  static constexpr s16 kAbsent = -3000;  // a gap in a sparse matrix, which not even a NaN can fill
  static constexpr s16 kNotFinite = 5000;

  FloatPairs values;
  alignas(64) s16 exponents[kWarpSize][2];

  // All in 16 bits, for twice the elements to a vector.
  template <bool kIsBrain>
  static s16 exponent_of(u16 bits) {
    constexpr s16 kShift = kIsBrain ? kBrain.fraction_bits : kHalf.fraction_bits;
    constexpr s16 kBias = kIsBrain ? kBrain.bias() : kHalf.bias();
    const auto magnitude = static_cast<s16>(bits & 0x7FFF);
    const auto field = static_cast<s16>(magnitude >> kShift);
    const auto special = static_cast<s16>((-s16{magnitude == 0} & kZero) |
                                          (-s16{field == 2 * kBias + 1} & kNotFinite));
    return static_cast<s16>(std::max<s16>(field, 1) - kBias + special);
  }

  template <bool kIsBrain, u32 kWidth>
  void decode_pairs(const u32* __restrict words) {
    const auto* halves = reinterpret_cast<const u16*>(words);
    auto* out = reinterpret_cast<s16*>(exponents);
    for (u32 i = 0; i < 2 * kWarpSize; ++i) out[i] = exponent_of<kIsBrain>(halves[i]);
    Halves<kWidth>::unpack(words, kIsBrain, values);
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
  }
};

using Words = std::array<u32, kWarpSize>;

// A register of B must be put in this order before it is decoded: for each quarter of k, the even
// columns and then the odd ones.
inline Lanes<u32> by_columns(const u32* lanes) {
  using Eight = Vector<u32, 8>;
  const auto interleave = [](const Eight& a, const Eight& b, Eight& low, Eight& high) {
    low = __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13);
    high = __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
  };
  Eight between[4];
  interleave(vector_at<8>(lanes[0]), vector_at<8>(lanes[16]), between[0], between[1]);
  interleave(vector_at<8>(lanes[8]), vector_at<8>(lanes[24]), between[2], between[3]);
  Lanes<u32> words;
  interleave(between[0], between[2], vector_at<8>(words[0]), vector_at<8>(words[8]));
  interleave(between[1], between[3], vector_at<8>(words[16]), vector_at<8>(words[24]));
  return words;
}

// A tile of the accumulator: its even columns, then its odd ones.
using Sums = FloatPairs;

// One step, element by element, whatever the numbers are.
void accumulate_each(const Factors* left, const Factors* right, u32 count, const f32* even,
                     const f32* odd, bool is_half, Sums& out);

constexpr s32 kKeptBits = 25;
constexpr s32 kLeastExponent = -133;  // to which terms are ever aligned

// For the bound of a loop that must not be unrolled, whatever GCC thinks: its code would outgrow
// the host's cache of decoded instructions.
inline u32 opaque(u32 value) {
  asm("" : "+r"(value));
  return value;
}

// The loops that a compiler does not vectorise by itself, for vectors of `kWidth` words.
template <u32 kWidth>
class Core {
 public:
  // One step on `count` tiles along k, from the sums in `even` and `odd` to `out`. With `kIsHalf`
  // the sums are halves, held as floats.
  template <bool kIsHalf>
  static void accumulate(const Factors* left, const Factors* right, u32 count, const f32* even,
                         const f32* odd, Sums& out) {
    Alignment alignment;
    find_largest_exponents(left, right, count, alignment);
    // Each of these two starts at its limit, and is raised by what exceeds that.
    Unsigned highest = Unsigned{} + 2 * kWidestExponent;
    align<kIsHalf>(even, 0, alignment, highest);
    align<kIsHalf>(odd, 1, alignment, highest);
    add_truncated_products(left, right, count, alignment);
    Unsigned largest = Unsigned{} + 2 * kLargestTotal;
    for (const Lanes<u32>& totals : alignment.totals) {
      for (u32 first = 0; first < kWarpSize; first += kWidth)
        raise_to<Unsigned>(largest, vector_at<kWidth>(totals[first]) + kLargestTotal);
    }
    if (is_any_set((highest ^ 2 * kWidestExponent) | (largest ^ 2 * kLargestTotal))) [[unlikely]]
      return accumulate_each(left, right, count, even, odd, kIsHalf, out);
    round<kIsHalf>(alignment, out);
  }

  // For signed 16-bit numbers, two to a word. `right` is in the order of by_columns.
  static void accumulate_integers(const Lanes<s32>& left, const Lanes<s32>& right,
                                  std::array<Lanes<s32>, 2>& sums) {
    for (u32 first = 0; first < kWarpSize; first += kAtOnce) {
      for_each_pair(&left[first], right.data(),
                    [&](u32 odd, u32 i, const Floats& a, const Floats& b) {
                      Integers dot;
                      Vectors<kWidth>::dot_pairs(reinterpret_cast<Integers>(a),
                                                 reinterpret_cast<Integers>(b), dot);
                      vector_at<kWidth>(sums[odd][first + i * kWidth]) += dot;
                    });
    }
  }

 private:
  using Floats = Vector<f32, kWidth>;
  using Integers = Vector<s32, kWidth>;
  using Unsigned = Vector<u32, kWidth>;
  using Shorts = Vector<s16, 2 * kWidth>;
  using Quad = Vector<f32, 4>;

  // Two vectors of lanes at once, with their sums and scales, fill the host's registers.
  static constexpr u32 kAtOnce = 2 * kWidth;

  // Within these, no product or result leaves the range of a float, and no total that of a word.
  static constexpr s32 kWidestExponent = 100;
  static constexpr u32 kLargestTotal = 0x7800'0000;

  // For the even and the odd columns.
  struct Alignment {
    Lanes<s32> tops[2];  // two candidates in each word
    Sums scales;
    Lanes<u32> totals[2];
  };

  template <class V>
  static void raise_to(V& value, const V& least) {
    const V old = value;
    value = least > old ? least : old;
  }

  template <class Visit>
  static void for_each_vector(Visit visit) {
    visit(0, 0);
    visit(0, 1);
    visit(1, 0);
    visit(1, 1);
  }

  template <u32 kQuarter, class Visit, std::size_t... kLane>
  static void visit_quarter(const Floats* rows, const Quad* columns, Visit visit,
                            std::index_sequence<kLane...> /*lanes*/) {
    const Floats a[] = {__builtin_shufflevector(rows[0], rows[0], (kLane / 4 * 4 + kQuarter)...),
                        __builtin_shufflevector(rows[1], rows[1], (kLane / 4 * 4 + kQuarter)...)};
    Floats b[2];
    Vectors<kWidth>::repeat(columns[2 * kQuarter], b[0]);
    Vectors<kWidth>::repeat(columns[2 * kQuarter + 1], b[1]);
    for_each_vector([&](u32 odd, u32 i) { visit(odd, i, a[i], b[odd]); });
  }

  // Calls `visit(odd, i, a, b)` with the words of A and B that meet in the lanes of vector `i` from
  // `left` on, for each of the four lanes that share a row.
  template <class Visit>
  static void for_each_pair(const void* left, const void* right, Visit visit) {
    const auto* rows = static_cast<const Floats*>(left);
    const auto* columns = static_cast<const Quad*>(right);
    constexpr auto kLanes = std::make_index_sequence<kWidth>();
    visit_quarter<0>(rows, columns, visit, kLanes);
    visit_quarter<1>(rows, columns, visit, kLanes);
    visit_quarter<2>(rows, columns, visit, kLanes);
    visit_quarter<3>(rows, columns, visit, kLanes);
  }

  static void find_largest_exponents(const Factors* left, const Factors* right, u32 count,
                                     Alignment& alignment) {
    for (std::size_t first = 0, end = opaque(kWarpSize); first < end; first += kAtOnce) {
      Shorts tops[2][2];
      for_each_vector([&](u32 odd, u32 i) { tops[odd][i] = Shorts{} + Factors::kZero; });
      for (u32 k = 0; k < count; ++k) {
        for_each_pair(left[k].exponents[first], right[k].exponents,
                      [&](u32 odd, u32 i, const Floats& a, const Floats& b) {
                        Shorts top = reinterpret_cast<Shorts>(a) + reinterpret_cast<Shorts>(b);
                        raise_to(top, tops[odd][i]);
                        Vectors<kWidth>::pin(top);
                        tops[odd][i] = top;
                      });
      }
      for_each_vector([&](u32 odd, u32 i) {
        vector_at<kWidth>(alignment.tops[odd][first + i * kWidth]) =
            reinterpret_cast<Integers>(tops[odd][i]);
      });
    }
  }

  // Finds each sum's scale, and starts its total with the addend. `highest` is raised to the
  // exponents, counted from -kWidestExponent.
  template <bool kIsHalf>
  static void align(const f32* addends, u32 odd, Alignment& alignment, Unsigned& highest) {
    for (std::size_t first = 0; first < kWarpSize; first += kWidth) {
      const auto candidates =
          reinterpret_cast<Unsigned>(vector_at<kWidth>(alignment.tops[odd][first]));
      auto both = reinterpret_cast<Shorts>(candidates);
      raise_to(both, reinterpret_cast<Shorts>(candidates << 16));
      Integers top = reinterpret_cast<Integers>(both) >> 16;
      const Floats addend = vector_at<kWidth>(addends[first]);
      const Integers magnitude = reinterpret_cast<Integers>(addend) & 0x7FFF'FFFF;
      Integers own = (magnitude >> 23) - kSingle.bias();
      if constexpr (kIsHalf) raise_to<Integers>(own, Integers{} + (1 - kHalf.bias()));
      raise_to<Integers>(top, magnitude == 0 ? top : own);
      // Any scale serves where all terms are zero.
      const auto steps =
          reinterpret_cast<Unsigned>(top > Factors::kZero / 2 ? top + kWidestExponent : 0);
      raise_to(highest, steps);
      const auto scale =
          reinterpret_cast<Floats>((kSingle.bias() + kKeptBits + kWidestExponent - steps) << 23);
      vector_at<kWidth>(alignment.scales[odd][first]) = scale;
      vector_at<kWidth>(alignment.totals[odd][first]) =
          reinterpret_cast<Unsigned>(__builtin_convertvector(addend * scale, Integers));
    }
  }

  static void add_truncated_products(const Factors* left, const Factors* right, u32 count,
                                     Alignment& alignment) {
    for (std::size_t first = 0, end = opaque(kWarpSize); first < end; first += kAtOnce) {
      Floats scales[2][2];
      Unsigned totals[2][2];
      for_each_vector([&](u32 odd, u32 i) {
        scales[odd][i] = vector_at<kWidth>(alignment.scales[odd][first + i * kWidth]);
        totals[odd][i] = vector_at<kWidth>(alignment.totals[odd][first + i * kWidth]);
      });
      const auto add = [&](u32 odd, u32 i, const Floats& a, const Floats& b) {
        Unsigned total = totals[odd][i] + reinterpret_cast<Unsigned>(__builtin_convertvector(
                                              a * b * scales[odd][i], Integers));
        Vectors<kWidth>::pin(total);
        totals[odd][i] = total;
      };
      for (u32 k = 0, tiles = opaque(count); k < tiles; ++k) {
        for_each_pair(&left[k].values[0][first], right[k].values[0].data(), add);
        for_each_pair(&left[k].values[1][first], right[k].values[1].data(), add);
      }
      for_each_vector([&](u32 odd, u32 i) {
        vector_at<kWidth>(alignment.totals[odd][first + i * kWidth]) = totals[odd][i];
      });
    }
  }

  // Towards zero, or to odd for a half, which will be rounded again.
  template <bool kIsHalf>
  static void round(const Alignment& alignment, Sums& out) {
    for (u32 odd = 0; odd < 2; ++odd) {
      for (std::size_t first = 0; first < kWarpSize; first += kWidth) {
        const auto total =
            reinterpret_cast<Integers>(vector_at<kWidth>(alignment.totals[odd][first]));
        const Floats nearest = __builtin_convertvector(total, Floats);
        const Integers again = __builtin_convertvector(nearest, Integers);
        auto bits = reinterpret_cast<Integers>(nearest);
        bits = (again < 0 ? -again : again) > (total < 0 ? -total : total) ? bits - 1 : bits;
        if constexpr (kIsHalf) bits = again != total ? bits | 1 : bits;
        const auto scale =
            reinterpret_cast<Integers>(vector_at<kWidth>(alignment.scales[odd][first]));
        Floats sum = reinterpret_cast<Floats>(bits) *
                     reinterpret_cast<Floats>((2 * kSingle.bias() << 23) - scale);
        // What rounds to zero gives +0.
        if constexpr (kIsHalf) sum = (sum < 0 ? -sum : sum) > 0x1p-25F ? sum : 0;
        vector_at<kWidth>(out[odd][first]) = sum;
      }
    }
  }
};

// The usual product: 16 rows of 16 halves or brain floats times 8 columns, with sums in single
// precision. The registers are in the order of `mma`. A is decoded once, for any number of columns.
template <u32 kWidth, bool kIsBrain>
class SixteenRows {
 public:
  explicit SixteenRows(const std::array<const u32*, 4>& left) {
#pragma GCC unroll 1
    for (u32 i = 0; i < 4; ++i)
      left_[i % 2][i / 2].template decode_pairs<kIsBrain, kWidth>(left[i]);
  }

  void multiply(const std::array<const u32*, 2>& right, const std::array<const f32*, 4>& addends,
                Sums* out) const {
    Factors columns[2];
    for (u32 k = 0; k < 2; ++k)
      columns[k].decode_pairs<kIsBrain, kWidth>(by_columns(right[k]).data());
    for (std::size_t row = 0, rows = opaque(2); row < rows; ++row) {
      Core<kWidth>::template accumulate<false>(left_[row], columns, 2, addends[2 * row],
                                               addends[2 * row + 1], out[row]);
    }
  }

 private:
  Factors left_[2][2];  // by rows of tiles, and along k
};

}  // namespace warpsim::isa::tensor
