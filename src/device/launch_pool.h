// What all kernels of a context that launch others have in common.
#pragma once

#include <map>
#include <memory>

#include "device/heap.h"

namespace warpsim::device {

struct LaunchPool {
  static constexpr u64 kLeastLimit = 32;  // as an H100 shows

  LaunchPool(AddressSpace& memory, u32 device) : buffers(memory, device, 32 * kMiB) {}

  // A launch holds a copy until it and its children have ended, but not its tail launches.
  const std::shared_ptr<void> slot = std::make_shared<bool>();
  [[nodiscard]] u64 pending() const { return slot.use_count() - 1; }
  u64 limit = 2048;
  u32 futile_turns = 0;  // for which launches have waited for a slot, since one last got one

  Cycle next_dispatch;
  u64 handles = 0;
  Heap buffers;                      // for parameters and texts
  std::map<const char*, u64> texts;  // their copies there
};

}  // namespace warpsim::device
