// Objects that come and go by the million, without the heap.
#pragma once

#include <vector>

#include "base/types.h"

namespace warpsim::timing {

constexpr u32 kNoEntry = ~0U;

// An index stays good until it is taken; a reference, only until the next add().
template <class T>
class Pool {
 public:
  u32 add(const T& item) {
    if (spare_.empty()) {
      items_.push_back(item);
      return items_.size() - 1;
    }
    const u32 index = spare_.back();
    spare_.pop_back();
    items_[index] = item;
    return index;
  }

  T take(u32 index) {
    spare_.push_back(index);
    return items_[index];
  }

  T& operator[](u32 index) { return items_[index]; }

 private:
  std::vector<T> items_;
  std::vector<u32> spare_;
};

}  // namespace warpsim::timing
