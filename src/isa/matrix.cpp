#include "isa/matrix.h"

#include <cstdio>
#include <cstring>

#include "isa/formats.h"
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

constexpr u32 kTileSide = 8;
constexpr u32 kMostTileRows = 4;

// A micro-op's mode.
struct Packed {
  u32 left : 4;
  u32 right : 4;
  u32 sum : 4;
  u32 result : 4;
  u32 m_tiles : 3;
  u32 n_tiles : 3;
  u32 k_tiles : 3;
  u32 padded : 1;  // A and B have 8 registers each
  u32 swapped : 1;
  u32 saturates : 1;
  u32 counts_differences : 1;
  u32 unused : 3;
};

// A tile's elements, row by row.
template <class Sum>
void decode_tile(const Context& context, exec::Operand operand, Element element, Sum* out) {
  if constexpr (std::is_same_v<Sum, f64>) {
    std::memcpy(out, context.lanes<u64>(operand), kWarpSize * sizeof(f64));
  } else if constexpr (std::is_same_v<Sum, f32>) {
    const u32* words = context.lanes<u32>(operand);
    if (element == Element::kTf32) {
      for (u32 i = 0; i < kWarpSize; ++i) out[i] = std::bit_cast<f32>(words[i] >> 13 << 13);
      return;
    }
    std::array<u16, 2 * kWarpSize> halves;
    std::memcpy(halves.data(), words, sizeof halves);
    if (element == Element::kF16) {
      for (u32 i = 0; i < halves.size(); ++i) out[i] = half_to_float(halves[i]);
    } else {
      for (u32 i = 0; i < halves.size(); ++i) out[i] = std::bit_cast<f32>(u32{halves[i]} << 16);
    }
  } else {
    const u32 bits = bits_of(element);
    const bool is_signed = element == Element::kS8 || element == Element::kS4;
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      for (u32 above = 32; above != 0; above -= bits) {
        const u32 top = context.lanes<u32>(operand)[lane] << (above - bits);
        *out++ =
            is_signed ? static_cast<s32>(top) >> (32 - bits) : static_cast<s32>(top >> (32 - bits));
      }
    }
  }
}

// One tile of the accumulator. A row holds its even columns, then its odd ones: that is how they
// lie in a pair of registers.
template <class Sum>
struct Accumulator {
  alignas(64) Sum rows[kTileSide][kTileSide];

  void read(const Context& context, const exec::Operand* registers, Element element) {
    for (u32 odd = 0; odd < 2; ++odd) {
      Lanes<Sum> values;
      if (element == Element::kF16) {
        const u32* words = context.lanes<u32>(registers[0]);
        for (u32 lane = 0; lane < kWarpSize; ++lane)
          values[lane] = half_to_float(words[lane] >> 16 * odd);
      } else {
        std::memcpy(values.data(), context.lanes<Sum>(registers[odd]), sizeof values);
      }
      for (u32 row = 0; row < kTileSide; ++row)
        std::memcpy(&rows[row][4 * odd], &values[4 * row], 4 * sizeof(Sum));
    }
  }

  void write(const Context& context, const exec::Operand* registers, Element element,
             LaneMask mask) const {
    Lanes<Sum> values[2];
    for (u32 odd = 0; odd < 2; ++odd) {
      for (u32 row = 0; row < kTileSide; ++row)
        std::memcpy(&values[odd][4 * row], &rows[row][4 * odd], 4 * sizeof(Sum));
    }
    if (element == Element::kF16) {
      for (const u32 lane : SetBits(mask)) {
        write_lane(context, registers[0], lane,
                   kHalf.encode(values[0][lane]) | kHalf.encode(values[1][lane]) << 16);
      }
      return;
    }
    for (u32 odd = 0; odd < 2; ++odd) {
      write_lanes<Stored<Sum>>(context, registers[odd], mask, [&](u32 lane) {
        if constexpr (std::is_same_v<Sum, f32>) return to_stored(canonical(values[odd][lane]));
        return to_stored(values[odd][lane]);
      });
    }
  }
};

// `left` is 8 rows of `width` elements, and `right` is `width` rows of 8.
template <class Sum>
void accumulate(Accumulator<Sum>& sums, const Sum* left, const Sum* right, u32 width,
                Packed product) {
  Accumulator<Sum> local = sums;
  for (u32 k = 0; k < width; ++k) {
#pragma GCC unroll 8
    for (u32 row = 0; row < kTileSide; ++row) {
      const Sum a = left[row * width + k];
#pragma GCC unroll 1
      for (u32 column = 0; column < kTileSide; ++column) {
        const Sum b = right[k * kTileSide + column];
        Sum& sum = local.rows[row][column];
        if constexpr (std::is_same_v<Sum, f64>) {
          sum = std::fma(a, b, sum);
        } else if constexpr (std::is_same_v<Sum, f32>) {
          sum += a * b;  // the product is exact
        } else {
          sum += product.counts_differences != 0 ? a ^ b : a * b;
        }
      }
    }
  }
  sums = local;
}

template <class Sum>
void multiply(Context& context, const MicroOp& op, LaneMask mask) {
  constexpr bool kIsInteger = std::is_integral_v<Sum>;
  constexpr u32 kTileElements = kIsInteger ? 32 * kWarpSize : 2 * kWarpSize;
  const auto p = std::bit_cast<Packed>(op.mode);
  const auto fragment = [](Role role, u32 element, u32 rows, u32 columns) {
    return Fragment{role, static_cast<Element>(element), static_cast<u8>(rows),
                    static_cast<u8>(columns)};
  };
  const Fragment a = fragment(Role::kLeft, p.left, p.m_tiles, p.k_tiles);
  const Fragment b = fragment(Role::kRight, p.right, p.n_tiles, p.k_tiles);
  const Fragment c = fragment(Role::kAccumulator, p.sum, p.m_tiles, p.n_tiles);
  const Fragment d = fragment(Role::kAccumulator, p.result, p.m_tiles, p.n_tiles);
  const u32 width = 4 * a.elements();
  const exec::Operand* first = op.operands + op.result_count;
  const exec::Operand* second = first + (p.padded != 0 ? 8 : (p.swapped != 0 ? b : a).tiles());
  const exec::Operand* addends = first + op.source_count - c.registers();

  // By tile row and then tile column.
  alignas(64) Sum left[8][kTileElements];
  alignas(64) Sum right[4][kTileElements];
  for (u32 tile = 0; tile < a.tiles(); ++tile) {
    const Fragment::Position at = a.position(tile);
    decode_tile(context, (p.swapped != 0 ? second : first)[tile], a.element,
                left[at.row * p.k_tiles + at.column]);
  }
  for (u32 tile = 0; tile < b.tiles(); ++tile) {
    alignas(64) Sum by_column[kTileElements];
    decode_tile(context, (p.swapped != 0 ? first : second)[tile], b.element, by_column);
    for (u32 k = 0; k < width; ++k) {
      for (u32 n = 0; n < kTileSide; ++n)
        right[tile][k * kTileSide + n % 2 * 4 + n / 2] = by_column[n * width + k];
    }
  }

  // All sources are read before any result is written, since they may share registers.
  Accumulator<Sum> sums[kMostTileRows];
  for (u32 tile = 0; tile < c.tiles(); ++tile) {
    Accumulator<Sum> addend;
    addend.read(context, addends + tile * c.registers_per_tile(), c.element);
    sums[tile] = kIsInteger ? Accumulator<Sum>{} : addend;
    const Fragment::Position at = c.position(tile);
    for (u32 k = 0; k < p.k_tiles; ++k) {
      accumulate(sums[tile], left[at.row * p.k_tiles + k], right[at.column * p.k_tiles + k], width,
                 p);
    }
    if constexpr (kIsInteger) {
      for (u32 i = 0; i < kTileSide * kTileSide; ++i) {
        s32& sum = sums[tile].rows[i / kTileSide][i % kTileSide];
        const s64 exact = s64{sum} + addend.rows[i / kTileSide][i % kTileSide];
        sum = p.saturates != 0 ? saturate<s32>(exact) : static_cast<s32>(exact);
      }
    }
  }
  for (u32 tile = 0; tile < d.tiles(); ++tile) {
    sums[tile].write(context, op.operands + tile * d.registers_per_tile(), d.element, mask);
  }
}

}  // namespace

Element element_named(std::string_view type) {
  static constexpr std::string_view kNames[] = {"f16", "bf16", "tf32", "f32", "f64", "s32",
                                                "s8",  "u8",   "s4",   "u4",  "b1"};
  return static_cast<Element>(std::ranges::find(kNames, type) - kNames);
}

u32 bits_of(Element element) {
  static constexpr u32 kBitsOf[] = {16, 16, 32, 32, 64, 32, 8, 8, 4, 4, 1};
  return kBitsOf[static_cast<std::size_t>(element)];
}

Type register_type(Element element) {
  return element == Element::kF64   ? Type::kDouble
         : element == Element::kF32 ? Type::kFloat
                                    : Type::kUnsigned;
}

Shape Shape::of(const Modifiers& modifiers) {
  Shape shape;
  for (const std::string_view word : modifiers.words()) {
    if (std::sscanf(std::string(word).c_str(), "m%un%uk%u", &shape.m, &shape.n, &shape.k) == 3)
      break;
  }
  return shape;
}

Fragment Fragment::of(Role role, Element element, Shape shape) {
  // m8n32 is held as the transpose of m32n8.
  if (shape.n > 2 * kTileSide) {
    std::swap(shape.m, shape.n);
    if (role != Role::kAccumulator) role = role == Role::kLeft ? Role::kRight : Role::kLeft;
  }
  Fragment fragment{role, element,
                    static_cast<u8>((role == Role::kRight ? shape.n : shape.m) / kTileSide), 0};
  fragment.tile_columns =
      (role == Role::kAccumulator ? shape.n : shape.k) / (4 * fragment.elements());
  return fragment;
}

u32 Fragment::elements() const {
  return role == Role::kAccumulator ? 2 : std::max(32 / bits_of(element), 1U);
}

u32 Fragment::registers_per_tile() const {
  return role == Role::kAccumulator && element != Element::kF16 ? 2 : 1;
}

Semantics multiply_accumulate(const Modifiers& modifiers, bool is_padded) {
  const Shape shape = Shape::of(modifiers);
  std::vector<std::string_view> types = modifiers.types();
  if (is_padded) types.insert(types.begin() + 1, 2, "f16");
  const Fragment d = Fragment::of(Role::kAccumulator, element_named(types[0]), shape);
  const Fragment a = Fragment::of(Role::kLeft, element_named(types[1]), shape);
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
                      a.tile_columns,
                      is_padded,
                      swapped,
                      modifiers.has("satfinite"),
                      modifiers.has("xor"),
                      0};

  // A unit of work is 16 by 8 by 16 bytes of k; double precision runs at a quarter of that rate.
  const u32 work = shape.m * shape.n * shape.k * bits_of(a.element) / (16 * 8 * 128);
  const u8 units =
      a.element == Element::kF64 ? shape.m * shape.n * shape.k / 64 : std::max(work, 1U);
  const auto count = [&](const Fragment& fragment) -> u8 {
    return is_padded ? 8 : fragment.registers();
  };
  Semantics semantics{.handlers = d.element == Element::kF64   ? exec::vectorised<multiply<f64>>()
                                  : d.element == Element::kS32 ? exec::vectorised<multiply<s32>>()
                                                               : exec::vectorised<multiply<f32>>(),
                      .slots = {result(register_type(d.element), d.registers()),
                                source(register_type(a.element), count(a)),
                                source(register_type(b.element), count(b)),
                                source(register_type(c.element), c.registers())},
                      .cost = Cost(Unit::kTensor).beside(Unit::kTensor, units - 1),
                      .mode = std::bit_cast<u32>(packed),
                      .effect = Effect::kUsesLanes};
  return std::move(semantics).rounded(modifiers.rounding());
}

}  // namespace warpsim::isa
