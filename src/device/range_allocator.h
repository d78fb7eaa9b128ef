// Hands out pieces of address ranges.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/types.h"

namespace warpsim::device {

class RangeAllocator {
 public:
  // Makes a range available, or gives a piece back.
  void add(u64 address, u64 bytes);
  // From the smallest free range that is large enough.
  std::optional<u64> take(u64 bytes);
  // Withdraws a range if it is free from end to end, with nothing free next to it.
  bool withdraw(u64 address, u64 bytes);

 private:
  struct Range {
    u64 bytes;
    u64 age;  // breaks ties, which addresses would do differently in each run
    u64 address;

    auto operator<=>(const Range&) const = default;
  };

  Range erase(std::map<u64, Range>::iterator range);

  std::map<u64, Range> by_address_;
  std::set<Range> by_size_;
  u64 additions_ = 0;
};

}  // namespace warpsim::device
