// Moves 8 by 8 tiles of 16-bit elements, whose rows follow each other in a register's 32 lanes.
#pragma once

#include <cstring>

#include "exec/memory/page_table.h"
#include "isa/lanewise.h"
#include "isa/tensor/tensor_core.h"

namespace warpsim::isa {

using HalfTile = std::array<u16, 64>;
constexpr u32 kRowBytes = 16;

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

inline HalfTile transposed_if(bool transposes, const HalfTile& tile) {
  return transposes ? riffled(riffled(riffled(tile))) : tile;
}

inline void transpose(Lanes<u32>& words) {
  auto& tile = reinterpret_cast<HalfTile&>(words);
  tile = transposed_if(true, tile);
}

inline HalfTile read_tile(const Context& context, exec::Operand operand) {
  HalfTile tile;
  std::memcpy(tile.data(), context.lanes<u32>(operand), sizeof tile);
  return tile;
}

inline void write_tile(const Context& context, exec::Operand operand, LaneMask mask,
                       const HalfTile& tile) {
  const auto words = std::bit_cast<tensor::Words>(tile);
  write_lanes<u32>(context, operand, mask, [&words](u32 lane) { return words[lane]; });
}

// `place_of(row)` is where a row is. They go two at a time, since the host cannot forward two
// stores to one load.
template <class PlaceOf>
void gather_rows(u32* tile, PlaceOf place_of) {
  for (std::size_t pair = 0; pair < 4; ++pair) {
    const auto first = *reinterpret_cast<const Vector<u32, 4>*>(place_of(2 * pair));
    const auto second = *reinterpret_cast<const Vector<u32, 4>*>(place_of(2 * pair + 1));
    vector_at<8>(tile[8 * pair]) = __builtin_shufflevector(first, second, 0, 1, 2, 3, 4, 5, 6, 7);
  }
}

// `rows` are eight addresses in the host's memory.
inline void load_tile(const Context& context, exec::Operand operand, LaneMask mask, const u64* rows,
                      bool transposes) {
  Lanes<u32> tile;
  const bool is_direct = mask == kAllLanes && !transposes;
  u32* to = is_direct ? context.lanes<u32>(operand) : tile.data();
  gather_rows(to, [rows](u32 row) { return exec::host_pointer(rows[row]); });
  if (transposes) transpose(tile);
  if (!is_direct)
    write_lanes<u32>(context, operand, mask, [&tile](u32 lane) { return tile[lane]; });
}

}  // namespace warpsim::isa
