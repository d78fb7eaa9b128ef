// Matrices spread over a warp, as Ampere and Hopper spread them.
//
// A fragment is a list of tiles of 8 rows. Lanes 4r to 4r+3 hold row r, each a few elements in a
// row. A tile of A or B is one register, and runs along k; B's rows are the matrix's columns. A
// tile of the accumulator is 8 by 8.
#pragma once

#include <optional>
#include <string_view>

#include "isa/table.h"

namespace warpsim::isa {

enum class Element : u8 {
  kF16,
  kBf16,
  kTf32,
  kF32,
  kF64,
  kS32,
  kS8,
  kU8,
  kS4,
  kU4,
  kB1,
  kE4m3,
  kE5m2
};

Element element_named(std::string_view type);
u32 bits_of(Element element);
Type register_type(Element element);

struct Shape {
  u32 m = 0;
  u32 n = 0;
  u32 k = 0;

  static Shape of(const Modifiers& modifiers);  // from .m16n8k16
};

enum class Role : u8 { kLeft, kRight, kAccumulator };

struct Fragment {
  Role role;
  Element element;
  u8 tile_rows;
  u8 tile_columns;

  static Fragment of(Role role, Element element, Shape shape);

  [[nodiscard]] u32 tiles() const { return tile_rows * tile_columns; }
  // Of one tile, in one lane.
  [[nodiscard]] u32 elements() const;
  [[nodiscard]] u32 registers_per_tile() const;
  [[nodiscard]] u32 registers() const { return tiles() * registers_per_tile(); }

  struct Position {
    u32 row;
    u32 column;
  };
  // In tiles.
  [[nodiscard]] Position position(u32 tile) const {
    if (role == Role::kRight || tile_rows == 1) return {tile / tile_columns, tile % tile_columns};
    if (role == Role::kAccumulator) return {tile % tile_rows, tile / tile_rows};
    return {tile % 2 + tile / (2 * tile_columns) * 2, tile / 2 % tile_columns};
  }
};

enum class Interface : u8 {
  kMma,
  kSparse,  // A holds half of its elements; their positions and a selector follow C
  kWmma,    // it repeats an f16 fragment until that fills 8 registers
};

// D = A * B + C, with operands in the order D, A, B, C.
Semantics multiply_accumulate(const Modifiers& modifiers, Interface interface);

}  // namespace warpsim::isa
