// Moves 8 by 8 tiles of 16-bit elements, whose rows follow each other in a register's 32 lanes.
#pragma once

#include <cstring>

#include "exec/memory/page_table.h"
#include "isa/lanewise.h"
#include "isa/tensor/tensor_core.h"

namespace warpsim::isa {

using HalfTile = std::array<u16, 64>;
constexpr u32 kRowBytes = 16;

inline HalfTile transposed_if(bool transposes, const HalfTile& tile) {
  using tensor::riffled;
  return transposes ? riffled(riffled(riffled(tile))) : tile;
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

// `rows` are eight addresses in the host's memory.
inline void load_tile(const Context& context, exec::Operand operand, LaneMask mask, const u64* rows,
                      bool transposes) {
  HalfTile tile;
  const bool is_direct = mask == kAllLanes && !transposes;
  u16* to = is_direct ? context.lanes<u16>(operand) : tile.data();
  for (std::size_t row = 0; row < 8; ++row)
    std::memcpy(to + 8 * row, exec::host_pointer(rows[row]), kRowBytes);
  if (!is_direct) write_tile(context, operand, mask, transposed_if(transposes, tile));
}

}  // namespace warpsim::isa
