// Objects that come and go by the million, without the heap.
#pragma once

#include "base/types.h"
#include "timing/engine/huge_pages.h"

namespace warpsim::timing {

constexpr u32 kNoEntry = ~0U;

// An index stays good until it is taken; a reference, only until the next add().
template <class T>
class Pool {
 public:
  u32 add(const T& item) {
    const u32 index = add();
    items_[index] = item;
    return index;
  }

  // For an item that the caller writes in its place.
  u32 add() {
    if (spare_.empty()) [[unlikely]]
      grow();
    const u32 index = spare_.back();
    spare_.pop_back();
    return index;
  }

  T take(u32 index) {
    spare_.push_back(index);
    return items_[index];
  }

  T& operator[](u32 index) { return items_[index]; }

 private:
  [[gnu::noinline]] void grow() {
    spare_.push_back(items_.size());
    items_.emplace_back();
  }

  HugeVector<T> items_;
  HugeVector<u32> spare_;
};

}  // namespace warpsim::timing
