// What execution tells timing: which micro-op, which lanes, which sectors or banks. No values.
#pragma once

#include <vector>

#include "exec/lanes.h"

namespace warpsim::exec {

constexpr u32 kSectorBytes = 32;
constexpr u32 kLineBytes = 128;

// What one warp instruction touches of one cache line.
struct LineAccess {
  u32 line = 0;    // the physical address over kLineBytes
  u8 sectors = 0;  // a bit for each
  u8 partial = 0;  // those of them that it does not cover whole
  u8 bytes = 0;
};

struct Record {
  static constexpr u16 kAllWork = 0x7FFF;  // as `passes`: it awaits even what is in no group yet
  u32 op = 0;
  LaneMask lanes = 0;
  u16 lines = 0;  // how many of Trace::lines are its own
  // Over the banks of shared memory and L1, or through the constant cache. For Unit::kAwait, the
  // groups that may stay unfinished. For a branch, whether the lanes part.
  u16 passes : 15 = 0;
  u16 is_remote : 1 = 0;  // it reaches the shared memory of another block
};

struct Trace {
  // A warp stops running ahead at these sizes, which bounds the simulator's memory.
  static constexpr std::size_t kEnoughRecords = 192;
  static constexpr std::size_t kEnoughLines = 96;

  std::vector<Record> records;
  std::vector<LineAccess> lines;
  Cycles sleep;  // asked for by the first record, if that sleeps
};

}  // namespace warpsim::exec
