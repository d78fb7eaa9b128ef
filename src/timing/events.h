// What the parts of the model tell those who listen. The events themselves are in site.h.
#pragma once

#include <span>
#include <string_view>

#include "timing/pipe.h"
#include "timing/request.h"
#include "timing/stall.h"

namespace warpsim::timing {

struct WarpInfo {
  u32 id;  // its slot on the SM, as in Request::warp
  GridSlot grid;
  u64 block;  // counts from the grid's first
  u32 index;  // within the block
  Cycle launched;

  // These describe the instruction that it issues next.
  u32 pc;
  Pipe pipe;
  bool is_global_load;  // from global or local memory, or from a texture
};

struct WarpEvent {
  Cycle cycle;
  WarpInfo warp;
};

struct IssueEvent {
  Cycle cycle;
  WarpInfo warp;
  Cycles waited;  // since the warp's last issue
  Stall reason;   // what held it until it was ready, such as the scoreboard
};

// A warp's memory instruction, after coalescing.
struct MemoryEvent {
  Cycle cycle;
  u32 warp;
  u32 pc;
  GridSlot grid;
  std::span<const exec::LineAccess> lines;  // none for shared memory
  u32 passes;  // through the data path; bank conflicts and scattered lines add to them
};

enum class CacheOutcome : u8 {
  kHit,
  kPendingHit,  // All sectors are there or on their way, and it merges with an MSHR.
  kSectorMiss,  // The line is there, but not all the sectors.
  kLineMiss,
  kBypass,  // The line is not there, and does not get a place.
};

struct CacheAccess {
  Cycle cycle;
  const Request& request;
  CacheOutcome outcome;
};

struct Eviction {
  Cycle cycle;
  u32 line;
  u8 dirty;  // a bit for each sector that must be written back
  const Request& cause;
};

// The data of a miss has come, and its MSHR is released.
struct Fill {
  Cycle cycle;
  GridSlot grid;
  Cycles latency;
  u32 waiters;
};

// A read or a write that waits in a DRAM controller. A write carries the origin of the request
// that caused it, which for a write-back is the one that evicted the line.
struct DramAccess {
  Cycle arrival{};
  u32 row = 0;
  u32 ticket = 0;  // of the slice that waits for the data
  u32 pc = 0;
  u16 bank = 0;
  u16 slice = 0;
  u16 sm = 0;
  u16 warp = 0;
  u8 sectors = 0;  // how many
  GridSlot grid = 0;
};

struct DramCommand {
  enum class Kind : u8 { kPrecharge, kActivate, kRead, kWrite };

  Cycle cycle;
  Kind kind;
  const DramAccess& access;
};

struct GridInfo {
  GridSlot slot;
  u64 launch;  // its number, as in the statistics
  std::string_view symbol;
  int priority;
  Cycle ready;  // for its first block
  u64 blocks;
  u64 blocks_started;
  u64 blocks_finished;
  u32 blocks_per_sm;  // how many fit on an empty SM
};

struct BlockEvent {
  Cycle cycle;
  u32 sm;
  GridSlot grid;
  u64 block;
};

}  // namespace warpsim::timing
