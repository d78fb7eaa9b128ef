// The local memory of one warp. As on hardware, the lanes' stacks are interleaved. It takes the
// host's memory only where it is touched, and starts as zeros.
#pragma once

#include <memory>
#include <vector>

#include "exec/lanes.h"

namespace warpsim::exec {

class LocalMemory {
 public:
  // So many bytes of a lane lie together, which is as much as one access can move.
  static constexpr u32 kPieceBytes = 16;

  [[nodiscard]] std::byte* at(u32 lane, u32 offset) {
    const u32 piece = offset / kPieceBytes;
    const u32 index = piece / kPiecesPerChunk;
    if (index >= chunks_.size()) chunks_.resize(index + 1);
    if (!chunks_[index]) chunks_[index] = std::make_unique<Chunk>();
    return (*chunks_[index])[piece % kPiecesPerChunk][lane].data() + offset % kPieceBytes;
  }

  void clear() { chunks_.clear(); }

 private:
  static constexpr u32 kPiecesPerChunk = 4;
  struct alignas(kPieceBytes) Piece : std::array<std::byte, kPieceBytes> {};
  using Chunk = std::array<std::array<Piece, kWarpSize>, kPiecesPerChunk>;

  std::vector<std::unique_ptr<Chunk>> chunks_;
};

}  // namespace warpsim::exec
