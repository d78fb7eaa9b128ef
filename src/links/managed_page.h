// What the driver knows of one page of managed memory.
#pragma once

#include <array>
#include <bit>
#include <optional>

#include "links/homes.h"

namespace warpsim::links {

struct ManagedChunk {
  [[nodiscard]] bool is_at(Node node) const {
    return node == kHost ? is_on_host : (holders & set_of(node)) != 0;
  }
  // Nothing has touched it yet, so it is nowhere.
  [[nodiscard]] bool is_new() const { return !is_on_host && holders == 0; }
  // One of the places that hold it.
  [[nodiscard]] Node source() const { return holders != 0 ? std::countr_zero(holders) : kHost; }

  // Only a chunk that is mostly read can be in several places.
  GpuSet holders = 0;
  bool is_on_host = false;
  GpuSet mapped_by = 0;  // These reach it where it is, since a fault has mapped it for them.

  // The program's advice.
  bool is_read_mostly = false;
  std::optional<s8> preferred;
  GpuSet accessed_by = 0;
};

struct ManagedPage {
  template <class Predicate>
  [[nodiscard]] ChunkMask chunks_if(Predicate holds) const {
    ChunkMask mask = 0;
    for (u32 i = 0; i < kChunksInPage; ++i) mask |= holds(chunks[i]) ? 1U << i : 0;
    return mask;
  }
  [[nodiscard]] ChunkMask chunks_at(Node node) const {
    return chunks_if([node](const ManagedChunk& chunk) { return chunk.is_at(node); });
  }

  u64 address = 0;
  u64 number = 0;  // by physical address
  ChunkMask allocated = 0;
  std::array<ManagedChunk, kChunksInPage> chunks{};
};

}  // namespace warpsim::links
