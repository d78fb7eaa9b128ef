// What runs grids: the cycle model, or the functional engine. It runs a set of them, not one.
#pragma once

#include <vector>

#include "exec/frequency.h"
#include "exec/grid.h"

namespace warpsim::exec {

extern const config::Option<Cycles> kLaunchCycles;

class Block;

class Engine {
 public:
  // How many grids it can hold at once, as the hardware can.
  static constexpr u32 kMostGrids = 128;

  virtual ~Engine() = default;

  // The grid starts at its `start`, or as soon after as the engine can, which it then records
  // there. It must live until run() has returned it.
  virtual void submit(Grid& grid) = 0;

  // Runs until a grid ends or has news, `until` is reached, or it has done a fraction of a second's
  // work. Returns the grids that ended. A fault ends them all and is left in the one that caused
  // it; the engine must not be used again.
  virtual std::vector<Grid*> run(Cycle until) = 0;

  [[nodiscard]] virtual Cycle now() const = 0;

  // What it has counted of a grid that is still running.
  [[nodiscard]] virtual Counts counts_so_far(const Grid& grid) const = 0;

  // Those that have started and not finished.
  [[nodiscard]] virtual std::vector<Block*> blocks() = 0;

  // A copy or a fill has written these physical addresses.
  virtual void host_wrote(u64 /*physical*/, u64 /*bytes*/) {}
};

}  // namespace warpsim::exec
