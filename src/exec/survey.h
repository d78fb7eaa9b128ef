// What a run can learn about a launch besides its results: the memory that it touches, and a few
// cheap measures of each wave's work. Instructions tell it of their accesses if the grid has one.
#pragma once

#include <vector>

#include "exec/memory/footprint.h"
#include "exec/work.h"

namespace warpsim::exec {

class Grid;

class Survey {
 public:
  // The side of each SM of each GPC. Without them, all blocks are on one.
  using Sides = std::vector<std::vector<u8>>;

  explicit Survey(const Sides& sides = {});

  // Forgets the launch before, and attaches itself to this one.
  void start(Grid& grid, Footprint::Keeper keeper = {});

  // It takes blocks to be spread over the SMs in rounds, as by default.
  [[nodiscard]] Seat seat_of(u64 block, const Grid& grid) const;
  // From any thread.
  void add(u32 wave, const Work& work);

  Footprint footprint;
  std::vector<Work> waves;  // in functional mode only

 private:
  std::vector<u8> sm_sides_;
  std::vector<u8> gpc_sides_;
};

}  // namespace warpsim::exec
