// What `alloca` hands out. It has local addresses of its own, so that frames keep their fixed
// sizes.
#pragma once

#include <vector>

#include "exec/lanes.h"

namespace warpsim::exec {

struct DynamicStack {
  static constexpr u64 kBase = 1 << 23;  // above any frame, and aligned for any request

  explicit DynamicStack(u32 bytes) : bytes(round_up(bytes, 16)), memory(this->bytes * kWarpSize) {}

  [[nodiscard]] std::byte* of_lane(u32 lane) { return memory.data() + lane * bytes; }

  const u64 bytes;  // of a lane
  std::array<u32, kWarpSize> used{};
  std::vector<std::byte> memory;
};

}  // namespace warpsim::exec
