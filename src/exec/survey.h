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
  // Forgets the launch before, and attaches itself to this one.
  void start(Grid& grid, Footprint::Keeper keeper = {});

  // From any thread.
  void add(u32 wave, const Work& work);
  // For a range of any length.
  void note(u64 address, u64 bytes, bool writes, u32 wave);

  Footprint footprint;
  std::vector<Work> waves;  // in functional mode only
};

}  // namespace warpsim::exec
