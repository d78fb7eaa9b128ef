// A thread block: its warps, its shared memory and its barriers. It is data, and can be resumed.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "exec/grid.h"
#include "exec/warp.h"

namespace warpsim::exec {

using WarpMask = u32;  // a bit for each warp of a block

class Block {
 public:
  static constexpr u32 kBarriers = 16;

  struct Arrival {
    u32 barrier = 0;
    u32 threads = 0;  // how many it expects; 0 for all
    bool waits = true;
    u32 votes = 0;
    u32 voters = 0;
  };

  // Becomes the grid's next block.
  void start(Grid& grid, u32 sm);
  void bind(Context& context) {
    context.grid = grid_;
    context.block = this;
    context.shared = reinterpret_cast<std::byte*>(shared_.data());
    context.shared_bytes = shared_.size() * sizeof shared_[0];
  }

  [[nodiscard]] Grid& grid() const { return *grid_; }
  [[nodiscard]] Dim3 id() const { return id_; }
  [[nodiscard]] u32 sm() const { return sm_; }
  [[nodiscard]] Warp& warp(u32 index) { return warps_[index]; }
  [[nodiscard]] WarpMask live() const { return live_; }
  [[nodiscard]] WarpMask blocked() const { return blocked_; }
  [[nodiscard]] bool is_blocked(const Warp& warp) const {
    return ((blocked_ | released_) >> warp.index()) % 2 != 0;
  }

  void arrive(const Warp& warp, const Arrival& arrival);
  void retire(const Warp& warp);
  // The warps that barriers have let go since the last call.
  WarpMask take_released() { return std::exchange(released_, 0); }

  // Says where each warp waits, for a block that cannot go on.
  [[nodiscard]] Error deadlock() const;

 private:
  struct Barrier {
    u32 arrived_warps = 0;
    u32 expected_warps = 0;  // 0 for all that are live
    WarpMask waiting = 0;
    u32 votes = 0;
    u32 voters = 0;
  };

  void release_if_complete(Barrier& barrier);

  Grid* grid_ = nullptr;
  Dim3 id_;
  u32 sm_ = 0;
  WarpMask live_ = 0;
  WarpMask blocked_ = 0;
  WarpMask released_ = 0;
  std::vector<Warp> warps_;
  std::vector<Lanes<u32>> shared_;
  std::array<Barrier, kBarriers> barriers_;
};

}  // namespace warpsim::exec
