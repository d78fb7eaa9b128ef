// The tensor core's arithmetic, on tiles as registers hold them (see matrix.h).
//
// One step adds up to 16 products to a sum, and rounds once. As measured on an H100, it aligns all
// terms to the largest exponent, where a product's is the sum of its factors'; cuts each off after
// 25 fraction bits; and adds what is left exactly. It then truncates to f32, or rounds to f16.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "exec/simd.h"
#include "isa/formats.h"

namespace warpsim::isa::tensor {

using exec::kWarpSize;
using exec::Lanes;

// Two numbers for each lane, of A or of B. Which k they stand for matters only in that the two
// matrices agree.
struct Factors {
  // These stand in for exponents, so that the largest sum of two tells what kind of terms there
  // are.
  static constexpr s16 kZero = -2000;
  static constexpr s16 kAbsent = -3000;  // a gap in a sparse matrix, which not even a NaN can fill
  static constexpr s16 kNotFinite = 5000;

  Lanes<f32> values[2];
  alignas(64) s16 exponents[kWarpSize][2];

  static s16 exponent_of(Format format, u16 bits) {
    const auto magnitude = static_cast<s16>(bits & 0x7FFF);
    const auto field = static_cast<s16>(magnitude >> format.fraction_bits);
    const auto exponent = static_cast<s16>((field > 1 ? field : 1) - format.bias());
    return magnitude == 0                                     ? kZero
           : magnitude >= static_cast<s16>(format.infinity()) ? kNotFinite
                                                              : exponent;
  }

  template <bool kIsBrain>
  void decode_pairs(const u32* __restrict words) {
    const auto* halves = reinterpret_cast<const u16*>(words);
    for (u32 i = 0; i < 2 * kWarpSize; ++i)
      (&exponents[0][0])[i] = exponent_of(kIsBrain ? kBrain : kHalf, halves[i]);
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      values[0][lane] = kIsBrain ? brain_to_float(words[lane]) : half_to_float(words[lane]);
      values[1][lane] =
          kIsBrain ? brain_to_float(words[lane] >> 16) : half_to_float(words[lane] >> 16);
    }
  }

  void decode_tf32(const u32* __restrict first, const u32* __restrict second) {
    const auto decode = [this](u32 lane, u32 which, u32 word) {
      values[which][lane] = std::bit_cast<f32>(word >> 13 << 13);
      exponents[lane][which] = exponent_of(kBrain, word >> 16 | (word >> 13 & 7));
    };
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      decode(lane, 0, first[lane]);
      decode(lane, 1, second[lane]);
    }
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
using Sums = std::array<Lanes<f32>, 2>;

// One step for one element, whatever the numbers are.
f32 accumulate_one(const Factors* left, const Factors* right, u32 count, u32 lane, u32 odd,
                   f32 addend, bool is_half);

constexpr s32 kKeptBits = 25;
constexpr s32 kLeastExponent = -133;  // to which terms are ever aligned

#ifdef __x86_64__
// GCC would build this vector on the stack.
template <class Part, class Whole>
[[gnu::target("avx512f")]] void repeat_four_times(const Part& part, Whole& whole) {
  asm("vbroadcastf32x4 %1, %0" : "=v"(whole) : "m"(part));
}
#endif

// The loops that a compiler does not vectorise by itself, for vectors of `kWidth` words.
template <u32 kWidth>
class Core {
 public:
  // One step on `count` tiles along k. With `is_half` the sums are halves, held as floats.
  static void accumulate(const Factors* left, const Factors* right, u32 count, Sums& sums,
                         bool is_half) {
    Lanes<s32> tops[2];
    Lanes<s32> totals[2];
    Sums scales;
    find_largest_exponents(left, right, count, tops);
    const s32 least = is_half ? 1 - kHalf.bias() : 1 - kSingle.bias();
    s32 is_unusual = 0;
    for (u32 odd = 0; odd < 2; ++odd) {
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
      for (u32 lane = 0; lane < kWarpSize; ++lane) {
        const s32 total = totals[odd][lane] + static_cast<s32>(sums[odd][lane] * scales[odd][lane]);
        sums[odd][lane] = shortened(total, is_half) * power_of_two(tops[odd][lane] - kKeptBits);
      }
    }
  }

  // For small whole numbers, whose sums a float holds exactly. `right` is in the order by_columns.
  static void accumulate_exactly(const Lanes<f32>& left, const Lanes<f32>& right, Sums& sums) {
    for (u32 first = 0; first < kWarpSize; first += kWidth) {
      for_each_pair(&left[first], right.data(), [&](u32 odd, const Floats& a, const Floats& b) {
        *reinterpret_cast<Floats*>(&sums[odd][first]) += a * b;
      });
    }
  }

 private:
  template <class T, u32 kBytes>
  struct Vector {
    using Type [[gnu::vector_size(kBytes)]] = T;
  };
  using Floats = typename Vector<f32, 4 * kWidth>::Type;
  using Integers = typename Vector<s32, 4 * kWidth>::Type;
  using Shorts = typename Vector<s16, 4 * kWidth>::Type;
  using Quad = typename Vector<f32, 16>::Type;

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
      const Quad& four = columns[4 * odd + kQuarter];
      Floats b;
      if constexpr (kWidth == 16) {
        repeat_four_times(four, b);
      } else {
        b = Floats{four[kLane % 4]...};
      }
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
        const Floats scale = *reinterpret_cast<const Floats*>(&scales[odd][first]);
        total[odd] += __builtin_convertvector(a * b * scale, Integers);
      };
      for (u32 k = 0; k < count; ++k) {
        for (u32 which = 0; which < 2; ++which)
          for_each_pair(&left[k].values[which][first], right[k].values[which].data(), add);
      }
      for (u32 odd = 0; odd < 2; ++odd)
        *reinterpret_cast<Integers*>(&totals[odd][first]) = total[odd];
    }
  }
};

// The handlers of `Kernel<kWidth>::run`, each with the width of its back end.
template <template <u32> class Kernel>
constexpr exec::Handlers by_width() {
#ifdef __x86_64__
  return {exec::Backends<Kernel<4>::run>::portable, exec::Backends<Kernel<8>::run>::avx2,
          exec::Backends<Kernel<16>::run>::avx512};
#else
  return exec::vectorised<Kernel<4>::run>();
#endif
}

}  // namespace warpsim::isa::tensor
