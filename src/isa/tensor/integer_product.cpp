// Products of integers and of single bits.
#include "isa/tensor/product.h"

namespace warpsim::isa {
namespace {

using IntegerSums = std::array<Lanes<s32>, 2>;

// Element `index` of each half of each word, as 16 bits.
Lanes<s32> integers_at(const u32* words, Element type, u32 index) {
  const u32 bits = type == Element::kS8 || type == Element::kU8 ? 8 : 4;
  const u32 sign = type == Element::kS8 || type == Element::kS4 ? 0x10001 << (bits - 1) : 0;
  const u32 ones = 0x10001 * ((1U << bits) - 1);
  Lanes<s32> pairs;
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    // The top bits keep a borrow within its half.
    const u32 biased = ((words[lane] >> index * bits & ones) ^ sign) | 0x8000'8000;
    pairs[lane] = static_cast<s32>((biased - sign) ^ 0x8000'8000);
  }
  return pairs;
}

void count_bits(const Product& p, u32 row, u32 column, u32 k, IntegerSums& sums) {
  const u32* a = p.left(row, k);
  const u32* b = p.right(column, k);
  for (u32 i = 0; i < 2 * kWarpSize; ++i) {
    s32 count = 0;
    for (u32 quarter = 0; quarter < 4; ++quarter) {
      const u32 x = a[i / 8 * 4 + quarter];
      const u32 y = b[i % 8 * 4 + quarter];
      count += std::popcount(p.shape.counts_differences != 0 ? x ^ y : x & y);
    }
    sums[i % 2][i / 2] += count;
  }
}

template <u32 kWidth>
struct IntegerProduct {
  static void run(Context& context, const MicroOp& op, LaneMask mask) {
    const Product p(context, op);
    const u32 elements = p.left_type == Element::kS8 || p.left_type == Element::kU8 ? 2 : 4;
    IntegerSums sums[kMostSums];
    p.for_each_sum([&](u32 tile, u32 row, u32 column) {
      sums[tile] = {};
      for (u32 k = 0; k < p.shape.k_tiles; ++k) {
        if (p.left_type == Element::kB1) {
          count_bits(p, row, column, k, sums[tile]);
          continue;
        }
        const Lanes<u32> columns = tensor::by_columns(p.right(column, k));
        for (u32 i = 0; i < elements; ++i) {
          tensor::Core<kWidth>::accumulate_integers(integers_at(p.left(row, k), p.left_type, i),
                                                    integers_at(columns.data(), p.right_type, i),
                                                    sums[tile]);
        }
      }
    });
    Lanes<u32> results[2 * kMostSums];
    const s32 saturates = p.shape.saturates != 0 ? -1 : 0;
    for (u32 i = 0; i < op.result_count; ++i) {
      const u32* addends = p.addend(i);
      for (u32 lane = 0; lane < kWarpSize; ++lane) {
        const u32 term = sums[i / 2][i % 2][lane];
        const u32 sum = addends[lane] + term;
        const bool overflows =
            (static_cast<s32>((sum ^ term) & (sum ^ addends[lane])) & saturates) < 0;
        results[i][lane] = overflows ? 0x7FFF'FFFF + (term >> 31) : sum;
      }
    }
    for (u32 i = 0; i < op.result_count; ++i)
      write_lanes<u32>(context, op.result(i), mask, [&](u32 lane) { return results[i][lane]; });
  }
};

}  // namespace

exec::Handlers integer_product() { return by_width<IntegerProduct>(); }

}  // namespace warpsim::isa
