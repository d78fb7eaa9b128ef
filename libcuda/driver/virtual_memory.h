// Virtual memory management: ranges of addresses, memory without an address, and the mappings
// between them. Each is the host's own kind of the same thing.
#pragma once

#include <optional>

#include "base/types.h"

namespace warpsim::driver {

struct Range {
  u64 start;
  u64 bytes;
};

// The reserved range that holds an address. For use under the lock of a Call.
std::optional<Range> reservation_at(u64 address);

}  // namespace warpsim::driver
