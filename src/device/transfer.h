// Copies and fills, as commands. Both throw Status::kInvalidValue for a range that overruns its
// allocation.
#pragma once

#include "device/device.h"

namespace warpsim::device {

// `height` rows of `width` bytes, `pitch` bytes apart.
struct Region {
  u64 address = 0;
  u64 pitch = 0;
};

struct Extent {
  u64 width = 0;
  u64 height = 1;
};

// With `source_may_change`, the bytes are taken now, not when the command runs.
Command copy_command(Device& device, const AddressSpace& memory, Region to, Region from,
                     Extent extent, bool source_may_change);

Command fill_command(Device& device, const AddressSpace& memory, Region to, u8 value,
                     Extent extent);

}  // namespace warpsim::device
