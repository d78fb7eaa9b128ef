// What execution leaves for timing: which micro-op, which lanes, which sectors or banks. No values.
#pragma once

#include <vector>

#include "base/append_list.h"
#include "exec/lanes.h"

namespace warpsim::exec {

constexpr u32 kSectorBytes = 32;
constexpr u32 kLineBytes = 128;
constexpr u8 kAllSectors = 0b1111;

// What one warp instruction touches of one cache line.
struct LineAccess {
  u32 line = 0;    // the physical address over kLineBytes
  u8 sectors = 0;  // a bit for each
  u8 partial = 0;  // those of them that it does not cover whole
  u8 bytes = 0;
  // The virtual address over kLineBytes. It has 40 bits, and is split to keep this record small.
  u8 virtual_high = 0;
  u32 virtual_low = 0;

  // The address of the line's first byte, as the program knows it. It is 0 for a write-back.
  [[nodiscard]] u64 virtual_address() const {
    return (u64{virtual_high} << 32 | virtual_low) * kLineBytes;
  }
  void set_virtual_address(u64 address) {
    virtual_low = static_cast<u32>(address / kLineBytes);
    virtual_high = static_cast<u8>(address / kLineBytes >> 32);
  }
};

using LineList = AppendList<LineAccess>;

struct Record {
  // A wait for this many groups awaits all work, even what is in no group yet.
  static constexpr u16 kAllWork = 0x3FFF;

  u32 op = 0;
  LaneMask lanes = 0;
  u16 lines = 0;  // how many of Trace::lines are its own
  // How often it passes through the banks of shared memory and L1, or the constant cache.
  u16 passes : 14 = 0;
  u16 is_remote : 1 = 0;  // It reaches the shared memory of another block.
  u16 diverges : 1 = 0;   // It is a branch that only some of the lanes take.

  // How many groups a Unit::kAwait leaves unfinished. It makes no passes, so it borrows their bits.
  [[nodiscard]] u32 groups_left() const { return passes; }
  void leave_groups(u32 groups) { passes = groups; }
  // So does a branch that diverges, for the places beyond two at which it leaves the warp's lanes.
  [[nodiscard]] u32 further_splits() const { return passes; }
  void diverge(u32 further) {
    diverges = 1;
    passes = further;
  }
};

struct Trace {
  // A warp stops running ahead at these sizes, which bounds the simulator's memory.
  static constexpr std::size_t kEnoughRecords = 192;
  static constexpr std::size_t kEnoughLines = 96;

  void clear() {
    records.clear();
    lines.clear();
  }
  // This spares a new trace the first steps of its growth.
  void reserve_usual() {
    records.make_room(32);
    lines.make_room(8);
  }

  AppendList<Record> records;
  LineList lines;
  std::vector<u64> policies;  // by record; only those of micro-ops with a cache policy are set
  Cycles sleep;               // asked for by the first record, if that sleeps
};

}  // namespace warpsim::exec
