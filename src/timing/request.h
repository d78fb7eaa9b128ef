// What passes between the SMs and the memory system.
#pragma once

#include "exec/trace.h"

namespace warpsim::timing {

// Names a resident grid, for its counters.
using GridSlot = u8;

enum class RequestKind : u8 { kRead, kWrite, kReduce, kAtomic };

struct Request {
  exec::LineAccess access;
  u32 ticket = 0;  // the sender's, to know the answer by
  u16 sender = 0;  // an SM
  GridSlot grid = 0;
  RequestKind kind : 2 = RequestKind::kRead;
  bool is_from_slice : 1 = false;
  bool was_forwarded : 1 = false;  // from one partition of L2 to another
};

struct TimedRequest {
  Cycle at;
  Request request;
  u16 bytes = 0;  // that it takes on the wires
};

// Every request gets one, if only to give its sender room for the next.
struct Response {
  Cycle at;
  u32 ticket = 0;
  u8 sectors = 0;  // how many it carries
  GridSlot grid = 0;
  u16 sm = 0;
};

}  // namespace warpsim::timing
