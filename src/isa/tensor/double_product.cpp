// Products of f64, whose sums are chains of fused multiply-adds along k.
#include "isa/tensor/product.h"

namespace warpsim::isa {
namespace {

template <u32 kWidth>
struct DoubleProduct {
  using Doubles = Vectors<kWidth>::Doubles;
  static constexpr u32 kLanes = sizeof(Doubles) / sizeof(f64);

  // A lane of A has one row and one k, and a lane of B one column and one k.
  template <u32 kOdd, u32 k, class MultiplyAdd, std::size_t... kLane>
  static void step(const f64* a, const f64* b, Lanes<f64>& sums, MultiplyAdd multiply_add,
                   std::index_sequence<kLane...> /*lanes*/) {
    constexpr u32 kFirst = 4 * kOdd + k;
    const auto column = [b](u32 pair) -> const Doubles& {
      return vector_at<kLanes>(b[8 * pair + kFirst / kLanes * kLanes]);
    };
    const Doubles low =
        __builtin_shufflevector(column(0), column(1), (kLane % 2 * kLanes + kFirst % kLanes)...);
    const Doubles high =
        __builtin_shufflevector(column(2), column(3), (kLane % 2 * kLanes + kFirst % kLanes)...);
    const Doubles columns = __builtin_shufflevector(low, high, (kLane / 2 % 2 * kLanes + kLane)...);
    for (u32 first = 0; first < kWarpSize; first += kLanes) {
      const Doubles& some = vector_at<kLanes>(a[first]);
      const Doubles rows = __builtin_shufflevector(some, some, (kLane / 4 * 4 + k)...);
      multiply_add(rows, columns, vector_at<kLanes>(sums[first]));
    }
  }

  // A register of the result has the even or the odd columns of a tile.
  template <u32 kOdd, class MultiplyAdd>
  static void sum_columns(const Product& p, u32 index, Lanes<f64>& out, MultiplyAdd multiply_add) {
    Lanes<f64> sums;
    for (u32 first = 0; first < kWarpSize; first += kLanes)
      vector_at<kLanes>(sums[first]) = vector_at<kLanes>(p.addend<f64>(index)[first]);
    constexpr auto kAll = std::make_index_sequence<kLanes>();
    for (u32 tile = 0; tile < p.shape.k_tiles; ++tile) {
      const f64* a = p.left<f64>(index / 2, tile);
      const f64* b = p.right<f64>(0, tile);
      step<kOdd, 0>(a, b, sums, multiply_add, kAll);
      step<kOdd, 1>(a, b, sums, multiply_add, kAll);
      step<kOdd, 2>(a, b, sums, multiply_add, kAll);
      step<kOdd, 3>(a, b, sums, multiply_add, kAll);
    }
    for (u32 first = 0; first < kWarpSize; first += kLanes)
      vector_at<kLanes>(out[first]) = vector_at<kLanes>(sums[first]);
  }

  template <class MultiplyAdd>
  static void sum(const Product& p, u32 count, Lanes<f64>* out, MultiplyAdd multiply_add) {
    for (u32 index = 0; index < count; index += 2) {
      sum_columns<0>(p, index, out[index], multiply_add);
      sum_columns<1>(p, index + 1, out[index + 1], multiply_add);
    }
  }

  // The host's NaNs are not the GPU's.
  [[gnu::noinline]] static void sum_with_nans(const Product& p, u32 count, Lanes<f64>* out) {
    sum(p, count, out, [](const Doubles& a, const Doubles& b, Doubles& c) {
      for (u32 i = 0; i < kLanes; ++i)
        c[i] = with_nans(std::fma(a[i], b[i], c[i]), b[i], c[i], a[i]);
    });
  }

  static void run(Context& context, const MicroOp& op, LaneMask mask) {
    const Product p(context, op);
    Lanes<f64> sums[kMostSums];
    sum(p, op.result_count, sums, [](const Doubles& a, const Doubles& b, Doubles& c) {
      Vectors<kWidth>::multiply_add(a, b, c);
    });
    u64 nans = 0;
    for (u32 i = 0; i < op.result_count; i += 2) {
      for (u32 lane = 0; lane < kWarpSize; ++lane)
        nans |= -u64{std::isunordered(sums[i][lane], sums[i + 1][lane])};
    }
    if (nans != 0) DoubleProduct<4>::sum_with_nans(p, op.result_count, sums);
    for (u32 i = 0; i < op.result_count; ++i) {
      write_lanes<u64>(context, op.result(i), mask,
                       [&](u32 lane) { return to_stored(sums[i][lane]); });
    }
  }
};

}  // namespace

exec::Handlers double_product() { return by_width<DoubleProduct>(); }

}  // namespace warpsim::isa
