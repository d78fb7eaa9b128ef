// Products of floats up to tf32: from their registers to the tensor core, and back.
#include "exec/grid.h"
#include "isa/numbers.h"
#include "isa/tensor/product.h"

namespace warpsim::isa {
namespace {

using tensor::Factors;
using tensor::Sums;
using tensor::Words;

constexpr Words kNothing{};

// Two of the four 8-bit floats in each word, as halves.
Words unpacked(const u32* words, Element type, u32 pair) {
  Words halves;
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const u32 bytes = words[lane] >> 16 * pair;
    halves[lane] = type == Element::kE4m3 ? e4m3_to_half(bytes) | e4m3_to_half(bytes >> 8) << 16
                                          : e5m2_to_half(bytes) | e5m2_to_half(bytes >> 8) << 16;
  }
  return halves;
}

// How the assembler spreads a floating-point product over steps of the tensor core.
struct Steps {
  explicit Steps(const Product& p) : tiles(p.shape.k_tiles) {
    if (p.left_type == Element::kTf32) {
      count = static_cast<Interface>(p.shape.interface) == Interface::kWmma ? 2 : 1;
      tiles = divide_up(tiles, 2);
    } else if (is_eight_bit(p.left_type)) {
      count = 2;
      tiles *= p.is_sparse ? 2 : 1;
    }
  }

  // Tile `k` of a step, where `words(k)` gives the registers along k.
  template <u32 kWidth, class Source>
  void decode(const Product& p, Element type, u32 step, u32 k, Source words, Factors& out) const {
    if (type == Element::kTf32) {
      const bool is_alone = p.shape.k_tiles == count;
      out.decode_tf32(words(2 * k + step).data(),
                      is_alone ? kNothing.data() : words(2 * k + 1).data());
    } else if (type == Element::kBf16) {
      out.decode_pairs<true, kWidth>(words(k).data());
    } else if (type == Element::kF16) {
      out.decode_pairs<false, kWidth>(words(k).data());
    } else {
      const auto bytes = words(p.is_sparse ? k / 2 : k);
      out.decode_pairs<false, kWidth>(
          unpacked(bytes.data(), type, p.is_sparse ? k % 2 : step).data());
    }
  }

  u32 count = 1;
  u32 tiles;  // in each
};

[[gnu::noinline]] void mark_gaps(const Product& p, u32 step, u32 row, u32 k, Factors& factors) {
  for (u32 i = 0; i < 2 * kWarpSize; ++i) {
    const u32 lane = i / 2;
    const u32 which = i % 2;
    u32 filled = p.left_type == Element::kTf32 ? p.filled(row, 2 * k + which)[lane]
                 : is_eight_bit(p.left_type)
                     ? p.filled(row, k / 2)[lane] >> (k % 2 * 16 + 8 * which)
                     : p.filled(row, k)[lane] >> 16 * which;
    if (is_eight_bit(p.left_type) && lane % 2 != step) filled = 0;
    if (filled % 2 != 0) continue;
    factors.values[which][lane] = 0;
    factors.exponents[lane][which] = Factors::kAbsent;
  }
}

template <u32 kWidth>
void read_sums(const Product& p, u32 tile, Sums& sums) {
  if (static_cast<Element>(p.shape.sum) == Element::kF16)
    return Halves<kWidth>::unpack(p.addend(tile), false, sums);
  for (u32 odd = 0; odd < 2; ++odd) {
    const f32* addends = p.addend<f32>(2 * tile + odd);
    for (u32 first = 0; first < kWarpSize; first += kWidth) {
      Vector<f32, kWidth> some;
      std::memcpy(&some, addends + first, sizeof some);
      vector_at<kWidth>(sums[odd][first]) = some;
    }
  }
}

void round_to_halves(Sums& sums) {
  for (Lanes<f32>& some : sums) {
    for (f32& sum : some) sum = half_to_float(float_to_half(sum));
  }
}

template <u32 kWidth>
void write_sums(const Context& context, const MicroOp& op, LaneMask mask, bool is_half, u32 tile,
                const Sums& sums) {
  if (is_half) {
    Lanes<u32> pairs;
    Halves<kWidth>::pack(sums, false, pairs);
    write_lanes<u32>(context, op.result(tile), mask, [&](u32 lane) { return pairs[lane]; });
    return;
  }
  for (u32 odd = 0; odd < 2; ++odd) {
    write_lanes<u32>(context, op.result(2 * tile + odd), mask,
                     [&](u32 lane) { return to_stored(canonical(sums[odd][lane])); });
  }
}

// All sources are read before any result is written, since they may share registers.
template <u32 kWidth>
struct FloatingProduct {
  static void run(Context& context, const MicroOp& op, LaneMask mask) {
    const Product p(context, op);
    const Steps steps(p);
    const bool gives_halves = static_cast<Element>(p.shape.result) == Element::kF16;
    const bool sums_halves = gives_halves && p.shape.sum == p.shape.result;
    // An H100 multiplies 8-bit floats as halves, and adds C afterwards.
    const bool adds_last = is_eight_bit(p.left_type);
    Sums sums[kMostSums];
    p.for_each_sum([&](u32 tile, u32, u32) {
      if (adds_last) {
        sums[tile] = {};
      } else {
        read_sums<kWidth>(p, tile, sums[tile]);
      }
    });

    Factors left[16];
    Factors right[8];
    for (u32 step = 0; step < steps.count; ++step) {
      for (u32 k = 0; k < steps.tiles; ++k) {
        for (u32 row = 0; row < p.shape.m_tiles; ++row) {
          const auto words = [&](u32 i) { return std::span(p.left(row, i), kWarpSize); };
          steps.decode<kWidth>(p, p.left_type, step, k, words, left[row * steps.tiles + k]);
          if (p.is_sparse) mark_gaps(p, step, row, k, left[row * steps.tiles + k]);
        }
        for (u32 column = 0; column < p.shape.n_tiles; ++column) {
          const auto words = [&](u32 i) { return tensor::by_columns(p.right(column, i)); };
          steps.decode<kWidth>(p, p.right_type, step, k, words, right[column * steps.tiles + k]);
        }
      }
      p.for_each_sum([&](u32 tile, u32 row, u32 column) {
        using Core = tensor::Core<kWidth>;
        const Factors* const a = &left[row * steps.tiles];
        const Factors* const b = &right[column * steps.tiles];
        auto& [even, odd] = sums[tile];
        sums_halves ? Core::template accumulate<true>(a, b, steps.tiles, even.data(), odd.data(),
                                                      sums[tile])
                    : Core::template accumulate<false>(a, b, steps.tiles, even.data(), odd.data(),
                                                       sums[tile]);
        if (adds_last && sums_halves) round_to_halves(sums[tile]);
      });
    }

    for (u32 tile = 0; adds_last && tile < p.shape.m_tiles; ++tile) {
      Sums addends;
      read_sums<kWidth>(p, tile, addends);
      for (u32 odd = 0; odd < 2; ++odd) {
        for (u32 lane = 0; lane < kWarpSize; ++lane) sums[tile][odd][lane] += addends[odd][lane];
      }
    }
    p.for_each_sum([&](u32 tile, u32, u32) {
      write_sums<kWidth>(context, op, mask, gives_halves, tile, sums[tile]);
    });
  }
};

// `mma` with a shape of m16n8k16, and sums in single precision.
template <bool kIsBrain>
struct UsualProduct {
  template <u32 kWidth>
  struct Kernel {
    static void run(Context& context, const MicroOp& op, LaneMask mask) {
      if (context.grid->skips_products) return;
      const auto source = [&](u32 index) { return context.lanes<u32>(op.operands[4 + index]); };
      const auto addend = [&](u32 index) { return context.lanes<f32>(op.operands[10 + index]); };
      tensor::SixteenRows<kWidth, kIsBrain> left({source(0), source(1), source(2), source(3)});
      Sums sums[2];
      left.multiply({source(4), source(5)}, {addend(0), addend(1), addend(2), addend(3)}, sums);
      for (u32 i = 0; i < 4; ++i) {
        write_lanes<u32>(context, op.result(i), mask,
                         [&](u32 lane) { return to_stored(sums[i / 2][i % 2][lane]); });
      }
    }
  };
};

}  // namespace

exec::Handlers floating_product() { return by_width<FloatingProduct>(); }

exec::Handlers usual_product(Element input) {
  return input == Element::kBf16 ? by_width<UsualProduct<true>::Kernel>()
                                 : by_width<UsualProduct<false>::Kernel>();
}

}  // namespace warpsim::isa
