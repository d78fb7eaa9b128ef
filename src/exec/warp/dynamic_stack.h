// What `alloca` hands out. It has local addresses of its own, so that frames keep their fixed
// sizes.
#pragma once

#include "exec/memory/local_memory.h"

namespace warpsim::exec {

struct DynamicStack {
  static constexpr u64 kBase = 1 << 23;  // above any frame, and aligned for any request

  explicit DynamicStack(u32 bytes) : bytes(round_up(bytes, 16)) {}

  const u64 bytes;  // of a lane
  std::array<u32, kWarpSize> used{};
  LocalMemory memory;
};

}  // namespace warpsim::exec
