// The operands of mma and wmma.mma, and the handlers that multiply them.
#pragma once

#include "isa/lanewise.h"
#include "isa/tensor/matrix.h"
#include "isa/tensor/tensor_core.h"

namespace warpsim::isa {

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
  [[nodiscard]] const tensor::Words& filled(u32 row, u32 k) const { return filled_[row][k]; }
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
  tensor::Words dense_[2][4];
  tensor::Words filled_[2][4];
};

inline bool is_eight_bit(Element type) { return type == Element::kE4m3 || type == Element::kE5m2; }

exec::Handlers floating_product();
// Quicker, for `mma` of m16n8k16 in f16 or bf16 with sums in single precision.
exec::Handlers usual_product(Element input);
exec::Handlers integer_product();
exec::Handlers double_product();

}  // namespace warpsim::isa
