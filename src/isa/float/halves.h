// A register of f16 or bf16 pairs, as floats.
#pragma once

#include <cstring>
#include <utility>

#include "isa/vectors.h"

namespace warpsim::isa {

// The lower halves of the 32 lanes, then the upper ones.
using FloatPairs = std::array<exec::Lanes<f32>, 2>;

template <u32 kWidth, class Lanes = std::make_index_sequence<kWidth>>
struct Halves;

template <u32 kWidth, std::size_t... kLane>
struct Halves<kWidth, std::index_sequence<kLane...>> {
  using Pairs = Vector<u16, 2 * kWidth>;

  static void unpack(const u32* __restrict words, bool is_brain, FloatPairs& values) {
    if (is_brain) return unpack_each(words, values, [](u32 bits) { return brain_to_float(bits); });
    if constexpr (kWidth == 4) {
      unpack_each(words, values, [](u32 bits) { return half_to_float(bits); });
    } else {
      for (u32 first = 0; first < exec::kWarpSize; first += kWidth) {
        Pairs pairs = vector_at<2 * kWidth>(*reinterpret_cast<const u16*>(words + first));
        // In two steps, since moves across the host's 16-byte lanes are dear for small elements.
        pairs = __builtin_shufflevector(pairs, pairs, within_16_bytes(kLane)...,
                                        within_16_bytes(kWidth + kLane)...);
        Vectors<kWidth>::pin(pairs);
        const auto fours = reinterpret_cast<Vector<u64, kWidth / 2>>(pairs);
        [&]<std::size_t... kFour>(std::index_sequence<kFour...>) {
          using Some = Vector<u16, kWidth>;
          const auto sorted =
              __builtin_shufflevector(fours, fours, 2 * kFour..., (2 * kFour + 1)...);
          Vectors<kWidth>::widen(
              reinterpret_cast<Some>(__builtin_shufflevector(sorted, sorted, kFour...)),
              vector_at<kWidth>(values[0][first]));
          Vectors<kWidth>::widen(reinterpret_cast<Some>(__builtin_shufflevector(
                                     sorted, sorted, (kWidth / 4 + kFour)...)),
                                 vector_at<kWidth>(values[1][first]));
        }
        (std::make_index_sequence<kWidth / 4>());
      }
    }
  }

  // It rounds to nearest, and makes only the canonical NaN.
  static void pack(const FloatPairs& values, bool is_brain, exec::Lanes<u32>& words) {
    if (is_brain) return pack_each(values, words, [](f32 value) { return float_to_brain(value); });
    if constexpr (kWidth == 4) {
      pack_each(values, words, [](f32 value) { return float_to_half(value); });
    } else {
      using Words = Vector<u32, kWidth>;
      for (u32 first = 0; first < exec::kWarpSize; first += kWidth) {
        Vector<u16, kWidth> low;
        Vector<u16, kWidth> high;
        Vectors<kWidth>::narrow(vector_at<kWidth>(values[0][first]), low);
        Vectors<kWidth>::narrow(vector_at<kWidth>(values[1][first]), high);
        const Pairs pairs = __builtin_shufflevector(low, high, (kLane / 2 + kLane % 2 * kWidth)...,
                                                    ((kLane + kWidth) / 2 + kLane % 2 * kWidth)...);
        vector_at<kWidth>(words[first]) = reinterpret_cast<Words>(pairs);
      }
      auto* halves = reinterpret_cast<s16*>(words.data());
      for (u32 i = 0; i < 2 * exec::kWarpSize; ++i)
        halves[i] = static_cast<s16>(halves[i] & 0x7FFF) > 0x7C00 ? s16{0x7FFF} : halves[i];
    }
  }

 private:
  // The lower halves of four words, and then their upper ones.
  static constexpr std::size_t within_16_bytes(std::size_t half) {
    return half / 8 * 8 + half % 4 * 2 + half / 4 % 2;
  }

  template <class F>
  static void unpack_each(const u32* __restrict words, FloatPairs& values, F decode) {
    for (u32 lane = 0; lane < exec::kWarpSize; ++lane) {
      values[0][lane] = decode(words[lane]);
      values[1][lane] = decode(words[lane] >> 16);
    }
  }

  template <class F>
  static void pack_each(const FloatPairs& values, exec::Lanes<u32>& words, F encode) {
    for (u32 lane = 0; lane < exec::kWarpSize; ++lane)
      words[lane] = encode(values[0][lane]) | encode(values[1][lane]) << 16;
  }
};

// `.ftz` on f16 operands.
inline void flush_halves(FloatPairs& values) {
  for (exec::Lanes<f32>& some : values) {
    for (f32& value : some) value = std::abs(value) < 0x1p-14F ? value * 0 : value;
  }
}

}  // namespace warpsim::isa
