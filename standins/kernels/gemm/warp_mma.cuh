// A warp's share of a tile with mma. MMA_TYPES is the end of the instruction, such as
// ".f32.f16.f16.f32".
#pragma once

#include "gemm/epilogue.cuh"

// What one register holds of an operand.
template <class T>
struct WordOf {
  using Type = u32;
};
template <>
struct WordOf<f64> {
  using Type = f64;
};
using Word = WordOf<A>::Type;

#define MMA(shape) "mma.sync.aligned." shape ".row.col" MMA_TYPES
#define MMA_FULL(shape, sum, word)                                                  \
  asm(MMA(shape) " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+" sum(d[0]), "+" sum(d[1]), "+" sum(d[2]), "+" sum(d[3])                  \
      : word(a[0]), word(a[1]), word(a[2]), word(a[3]), word(b[0]), word(b[1]))
#define MMA_QUARTER(shape, sum, word)                    \
  asm(MMA(shape) " {%0, %1}, {%2}, {%3}, {%0, %1};"      \
      : "+" sum(d[i % 2 * 2]), "+" sum(d[i % 2 * 2 + 1]) \
      : word(a[i]), word(b[i / 2]))

// 16 rows, 8 columns and 8 words of k. Older GPUs do it in parts.
template <class T, class S, class W>
void multiply_fragments(S (&d)[4], const W* a, const W* b) {
  constexpr bool kIsTuring = __CUDA_ARCH__ < 800;
  if constexpr (kSame<T, f64> && __CUDA_ARCH__ >= 900) {
    MMA_FULL("m16n8k8", "d", "d");
  } else if constexpr (kSame<T, f64>) {
    for (int i = 0; i < 4; ++i) MMA_QUARTER("m8n8k4", "d", "d");
  } else if constexpr (kSame<T, s8> && kIsTuring) {
    for (int i = 0; i < 4; ++i) MMA_QUARTER("m8n8k16", "r", "r");
  } else if constexpr (kSame<T, s8>) {
    MMA_FULL("m16n8k32", "r", "r");
  } else if constexpr (sizeof(T) == 1) {
    MMA_FULL("m16n8k32", "f", "r");
  } else if constexpr (sizeof(T) == 4) {
    MMA_FULL("m16n8k8", "f", "r");
  } else if constexpr (kIsTuring) {
    for (int i = 0; i < 2; ++i) {
      asm(MMA("m16n8k8") " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
          : "r"(a[2 * i]), "r"(a[2 * i + 1]), "r"(b[i]));
    }
  } else {
    MMA_FULL("m16n8k16", "f", "r");
  }
}

template <int kHeight, int kWidth>
class WarpProduct {
 public:
  static constexpr int kStep = 8 * sizeof(Word) / sizeof(A);

  template <class TileA, class TileB>
  void add(const TileA& tile_a, const TileB& tile_b, int first_row, int first_column, int k) {
    Word a[kHeight / 16][4];
    Word b[kWidth / 16][4];
#pragma unroll
    for (int i = 0; i < kHeight / 16; ++i) read<true>(tile_a, first_row + 16 * i, k, a[i]);
#pragma unroll
    for (int j = 0; j < kWidth / 16; ++j) read<false>(tile_b, first_column + 16 * j, k, b[j]);
#pragma unroll
    for (int i = 0; i < kHeight / 16; ++i) {
#pragma unroll
      for (int j = 0; j < kWidth / 8; ++j)
        multiply_fragments<A>(sums_[i][j], a[i], &b[j / 2][j % 2 * 2]);
    }
  }

  template <class Tile>
  void put(Tile& tile, int first_row, int first_column) const {
#pragma unroll
    for (int i = 0; i < kHeight / 16; ++i) {
#pragma unroll
      for (int j = 0; j < kWidth / 8; ++j)
        tile.put_fragment(first_row + 16 * i, first_column + 8 * j, sums_[i][j]);
    }
  }

 private:
  // 16 lines of one step, as four quarters. A has the halves of its lines side by side in
  // registers, and B the halves of k.
  template <bool kIsA, class Tile, class W>
  static void read(const Tile& tile, int first_line, int first_k, W (&words)[4]) {
    using T = typename Tile::Element;
    const u32 lane = threadIdx.x % 32;
    const auto line_of = [&](u32 quarter) {
      return first_line + 8 * (kIsA ? quarter % 2 : quarter / 2);
    };
    const auto k_of = [&](u32 quarter) {
      return first_k + kStep / 2 * (kIsA ? quarter / 2 : quarter % 2);
    };
    if constexpr (Tile::kIsKMajor && sizeof(T) < 8) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                   : "r"(shared_address(tile.at(line_of(lane / 8) + lane % 8, k_of(lane / 8)))));
    } else if constexpr (sizeof(T) == 2) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                   : "r"(shared_address(tile.at(line_of(lane / 8), k_of(lane / 8) + lane % 8))));
    } else {
      constexpr int kInWord = sizeof(W) / sizeof(T);
#pragma unroll
      for (int quarter = 0; quarter < 4; ++quarter) {
        Vector<T, kInWord> word;
#pragma unroll
        for (int i = 0; i < kInWord; ++i)
          word[i] = *tile.at(line_of(quarter) + lane / 4, k_of(quarter) + lane % 4 * kInWord + i);
        words[quarter] = reinterpret_cast<const W&>(word);
      }
    }
    if constexpr (kSame<T, f32>) {
      // The tensor core drops the last 13 bits, so half of that unit makes it round. The test
      // keeps the carry out of infinities and NaNs.
#pragma unroll
      for (int i = 0; i < 4; ++i)
        words[i] += fabsf(__uint_as_float(words[i])) < 3.4e38F ? 0x1000 : 0;
    }
  }

  Sum sums_[kHeight / 16][kWidth / 8][4] = {};
};
