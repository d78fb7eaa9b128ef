// The products of mma and wmma.mma: from their registers to the tensor core, and back.
#include "exec/grid.h"
#include "isa/numbers.h"
#include "isa/tensor/matrix.h"
#include "isa/tensor/tensor_core.h"

namespace warpsim::isa {
namespace {

using tensor::Factors;
using tensor::Sums;
using tensor::Words;

constexpr Words kNothing{};
constexpr u32 kMostSums = 4;  // tiles of the accumulator

// A micro-op's mode.
struct Packed {
  u32 left : 4;
  u32 right : 4;
  u32 sum : 4;
  u32 result : 4;
  u32 m_tiles : 3;
  u32 n_tiles : 3;
  u32 k_tiles : 3;  // of B
  u32 interface : 2;
  u32 swapped : 1;
  u32 saturates : 1;
  u32 counts_differences : 1;
  u32 unused : 2;
};

// The operands of one product, tile by tile.
class Product {
 public:
  Product(const Context& context, const MicroOp& op)
      : shape(std::bit_cast<Packed>(op.mode)),
        left_type(static_cast<Element>(shape.left)),
        right_type(static_cast<Element>(shape.right)),
        is_sparse(static_cast<Interface>(shape.interface) == Interface::kSparse),
        context_(context),
        op_(op) {
    const bool is_padded =
        static_cast<Interface>(shape.interface) == Interface::kWmma && left_type == Element::kF16;
    const u32 lefts = is_padded ? 8 : shape.m_tiles * shape.k_tiles >> (is_sparse ? 1 : 0);
    const u32 rights = is_padded ? 8 : shape.n_tiles * shape.k_tiles;
    const exec::Operand* sources = op.operands + op.result_count;
    left_ = sources + (shape.swapped != 0 ? rights : 0);
    right_ = sources + (shape.swapped != 0 ? 0 : lefts);
    addends_ = sources + lefts + rights;
    if (is_sparse) expand();
  }

  template <class T = u32>
  [[nodiscard]] const T* left(u32 row, u32 k) const {
    if (is_sparse) return reinterpret_cast<const T*>(dense_[row][k].data());
    return context_.lanes<T>(
        left_[shape.m_tiles == 1 ? k : (row / 2 * shape.k_tiles + k) * 2 + row % 2]);
  }
  template <class T = u32>
  [[nodiscard]] const T* right(u32 column, u32 k) const {
    return context_.lanes<T>(right_[column * shape.k_tiles + k]);
  }
  // Ones where a sparse A has an element.
  [[nodiscard]] const Words& filled(u32 row, u32 k) const { return filled_[row][k]; }
  template <class T = u32>
  [[nodiscard]] const T* addend(u32 index) const {
    return context_.lanes<T>(addends_[index]);
  }

  // Calls `visit(tile, row, column)` in the order of the accumulator's registers.
  template <class Visit>
  void for_each_sum(Visit visit) const {
    u32 tile = 0;
    for (u32 column = 0; column < shape.n_tiles; ++column) {
      for (u32 row = 0; row < shape.m_tiles; ++row) visit(tile++, row, column);
    }
  }

  const Packed shape;
  const Element left_type;
  const Element right_type;
  const bool is_sparse;

 private:
  // Of every four units of a row, two are stored, with two bits for the position of each. A tf32
  // counts as two units, and two 4-bit numbers as one.
  [[gnu::noinline]] void expand() {
    const u32* metadata = context_.lanes<u32>(op_.source(op_.source_count - 2));
    const u32 selector = *context_.lanes<u32>(op_.source(op_.source_count - 1));
    const u32 unit = bits_of(left_type) >= 16 ? 16 : 8;
    const u32 stored_tiles = shape.k_tiles / 2;
    for (u32 tile = 0; tile < 2 * stored_tiles; ++tile) {
      const u32 row = tile % 2;
      const u32 k = tile / 2;
      const u32 owner = (unit == 16 ? selector * stored_tiles + k : selector * 2 + tile) % 4;
      for (u32 lane = 0; lane < kWarpSize; ++lane) {
        const u32 quarter = lane % 4;
        const u32 first = lane - quarter;
        const u32 positions =
            metadata[first + owner] >> (unit == 16 ? 16 * row + 4 * quarter : 8 * quarter);
        const u32 stored = context_.lanes<u32>(left_[tile])[lane];
        const u64 ones = (1U << unit) - 1;
        u64 dense = 0;
        u64 filled = 0;
        for (u32 i = 0; i * unit < 32; ++i) {
          const u32 shift = (i / 2 * 4 + (positions >> 2 * i) % 4) * unit;
          dense |= (stored >> i * unit & ones) << shift;
          filled |= ones << shift;
        }
        const u32 at = first + quarter % 2 * 2;
        std::memcpy(&dense_[row][2 * k + quarter / 2][at], &dense, sizeof dense);
        std::memcpy(&filled_[row][2 * k + quarter / 2][at], &filled, sizeof filled);
      }
    }
  }

  const Context& context_;
  const MicroOp& op_;
  const exec::Operand* left_;
  const exec::Operand* right_;
  const exec::Operand* addends_;
  Words dense_[2][4];
  Words filled_[2][4];
};

bool is_eight_bit(Element type) { return type == Element::kE4m3 || type == Element::kE5m2; }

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

// Sums of f64 are chains of fused multiply-adds along k.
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

Cost tensor_units(u32 count) {
  return Cost(Unit::kTensor).beside(Unit::kTensor, std::max(count, 1U) - 1);
}

// A unit of work is 16 by 8 by 16 bytes of k; double precision runs at a quarter of that rate.
Cost native_cost(u32 products, Element input, Element sum) {
  constexpr u32 kBitsOfUnit = 16 * 8 * 128;
  Cost cost = tensor_units(input == Element::kF64 ? products / 64
                                                  : products * bits_of(input) / kBitsOfUnit);
  cost.is_smallest_shape =
      input == Element::kF64 ? products < 16 * 8 * 4 : products * bits_of(input) < kBitsOfUnit;
  cost.sums = sum == Element::kF64   ? exec::TensorSums::kDouble
              : sum == Element::kF32 ? exec::TensorSums::kSingle
                                     : exec::TensorSums::kNarrow;
  return cost;
}

// Hopper converts fp8 to half precision first.
Cost eight_bit_cost(u32 products, const Fragment& a, const Fragment& b) {
  return Cost(Unit::kInteger)
      .beside(Unit::kInteger, 2 * (a.tiles() + b.tiles()) - 1)
      .then(tensor_units(products / 2048))
      .then(tensor_units(products / 2048))
      .beside(Unit::kFp32, 4);
}

}  // namespace

Semantics multiply_accumulate(const Modifiers& modifiers, Interface interface) {
  const Shape shape = Shape::of(modifiers);
  std::vector<std::string_view> types = modifiers.types();
  // With f16 inputs, wmma names only the types of D and C.
  const bool is_padded = types.size() == 2;
  if (is_padded) types.insert(types.begin() + 1, 2, "f16");
  const bool is_sparse = interface == Interface::kSparse;
  const Fragment d = Fragment::of(Role::kAccumulator, element_named(types[0]), shape);
  const Fragment a = Fragment::of(Role::kLeft, element_named(types[1]),
                                  {shape.m, shape.n, is_sparse ? shape.k / 2 : shape.k});
  const Fragment b = Fragment::of(Role::kRight, element_named(types[2]), shape);
  const Fragment c = Fragment::of(Role::kAccumulator, element_named(types[3]), shape);
  const bool swapped = a.role != Role::kLeft;
  const auto code = [](Element element) { return static_cast<u32>(element); };
  const Packed packed{code((swapped ? b : a).element),
                      code((swapped ? a : b).element),
                      code(c.element),
                      code(d.element),
                      c.tile_rows,
                      c.tile_columns,
                      b.tile_columns,
                      static_cast<u32>(interface),
                      swapped,
                      modifiers.has("satfinite"),
                      modifiers.has("xor"),
                      0};
  const auto count = [&](const Fragment& fragment) -> u8 {
    return is_padded ? 8 : fragment.registers();
  };
  const u32 products = shape.m * shape.n * shape.k / (is_sparse ? 2 : 1);
  Semantics semantics{.handlers = d.element == Element::kF64   ? by_width<DoubleProduct>()
                                  : d.element == Element::kS32 ? by_width<IntegerProduct>()
                                                               : by_width<FloatingProduct>(),
                      .slots = {result(register_type(d.element), d.registers()),
                                source(register_type(a.element), count(a)),
                                source(register_type(b.element), count(b)),
                                source(register_type(c.element), c.registers())},
                      .cost = native_cost(products, a.element, d.element),
                      .mode = std::bit_cast<u32>(packed),
                      .flow = Flow::kAligned,
                      .effect = Effect::kUsesLanes};
  if (interface == Interface::kMma && shape.k == 16 && c.element == Element::kF32 &&
      d.element == Element::kF32) {
    if (a.element == Element::kF16) semantics.handlers = by_width<UsualProduct<false>::Kernel>();
    if (a.element == Element::kBf16) semantics.handlers = by_width<UsualProduct<true>::Kernel>();
  }
  if (is_eight_bit(a.element))
    semantics.cost_on_ada = std::exchange(semantics.cost, eight_bit_cost(products, a, b));
  if (is_sparse) semantics.slots.insert(semantics.slots.end(), 2, source(Type::kUnsigned));
  return std::move(semantics).rounded(modifiers.rounding());
}

}  // namespace warpsim::isa
