// The allocations that are live and those that were freed lately, to the byte.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "device/address_space.h"
#include "observe/sanitizer/written.h"

namespace warpsim::observe {

class Allocations {
 public:
  struct Entry {
    device::Allocation allocation;
    bool is_freed = false;
    bool is_heap = false;              // its bytes belong to nobody, but for the blocks within it
    std::optional<Written> written{};  // only if all writes to it can be seen

    [[nodiscard]] bool holds(u64 address, u64 bytes) const {
      const u64 offset = address - allocation.address;
      return offset < allocation.bytes && bytes <= allocation.bytes - offset;
    }
    // Where the address lies with respect to it, in words.
    [[nodiscard]] std::string place_of(u64 address) const;
  };

  void add(const device::Allocation& allocation);
  void release(const device::Allocation& allocation);
  // A copy hands on which bytes have been written.
  void write(const Write& write);

  // The one that holds the address, or else the nearest; null if none is near.
  Entry* near(u64 address);

 private:
  using Map = std::map<u64, Entry>;

  Map& map_for(const device::Allocation& allocation);

  Map entries_;
  Map heap_blocks_;
  std::deque<device::Allocation> freed_;  // oldest first
  Entry* last_ = nullptr;
};

}  // namespace warpsim::observe
