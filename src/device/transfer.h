// Copies and fills, as commands. Both throw Status::kInvalidValue for a range that overruns its
// allocation.
#pragma once

#include <span>

#include "device/device.h"

namespace warpsim::device {

// `depth` slices of `height` rows of `width` bytes.
struct Region {
  u64 address = 0;
  u64 pitch = 0;  // from one row to the next
  u64 slice_pitch = 0;
};

struct Extent {
  u64 width = 0;
  u64 height = 1;
  u64 depth = 1;

  [[nodiscard]] bool is_empty() const { return width == 0 || height == 0 || depth == 0; }
};

// What the host does after it has asked for a copy.
enum class Afterwards : u8 {
  kWaits,
  kGoesOn,
  kChangesSource,  // It may, so the bytes are taken now and not when the command runs.
};

Command copy_command(Device& device, const AddressSpace& memory, Region to, Region from,
                     Extent extent, Afterwards host);

// The width is a multiple of the pattern's length.
Command fill_command(Device& device, const AddressSpace& memory, Region to,
                     std::span<const std::byte> pattern, Extent extent);

}  // namespace warpsim::device
