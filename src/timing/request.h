// What passes between the parts of the memory system.
#pragma once

#include "exec/cache_hints.h"
#include "exec/trace.h"

namespace warpsim::timing {

// Names a resident grid. A later grid may get the same number.
using GridSlot = u8;

// No warp: what a scheduler returns to issue nothing, and the maker of a write-back.
constexpr u16 kNoWarp = 0xFFFF;

// What an instruction asks of L1, and what L1 asks of L2.
enum class AccessKind : u8 { kLoad, kLoadPastL1, kStore, kReduce, kAtomic };
enum class RequestKind : u8 { kRead, kWrite, kReduce, kAtomic };

// An access to some sectors of one line.
struct Request {
  exec::LineAccess access;
  u32 pc = 0;      // the index of the instruction in its lowered kernel
  u32 ticket = 0;  // The sender chooses it, and the response brings it back.
  u16 sender = 0;  // the SM
  u16 warp = 0;    // its slot on that SM, as %warpid gives it
  GridSlot grid = 0;
  RequestKind kind = RequestKind::kRead;
  bool is_prefetch = false;
  bool is_from_slice : 1 = false;  // One partition of L2 fetches a copy from another.
  bool was_forwarded : 1 = false;  // It has crossed to another partition of L2.
  // What the program's hints ask for. GCC 12 refuses defaults for the first two; braces zero them.
  exec::Eviction eviction : 2;
  exec::FetchSize fetch : 2;
  bool skips_l1 : 1 = false;
  bool stays_in_l2 : 1 = false;  // It is a read whose answer has no data.
};

struct TimedRequest {
  Cycle at;
  Request request;
  u16 bytes = 0;               // what it takes on the wires
  bool is_translated = false;  // It comes back from a page fault.
};

// Every request gets one, if only to give its sender room for the next.
struct Response {
  Cycle at;
  u32 ticket = 0;
  u8 sectors = 0;  // how many it carries; none for a write
  GridSlot grid = 0;
  u16 sm = 0;
  u32 line = 0;
  u8 shareable = 0;  // a bit for each sector of a read, which other SMs may be waiting for too
};

}  // namespace warpsim::timing
