// Objects that come and go by the million, without the heap.
#pragma once

#include <bit>

#include "base/append_list.h"
#include "base/types.h"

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
    spare_.pop_back();
    return *spare_.end();
  }

  // The item stays good until the next add().
  const T& take(u32 index) {
    spare_.append_in_room() = index;
    return items_[index];
  }

  [[nodiscard]] std::size_t size() const { return items_.size() - spare_.size(); }
  T& operator[](u32 index) { return items_[index]; }

 private:
  [[gnu::noinline]] void grow() {
    items_.append() = {};
    spare_.make_room(std::bit_ceil(items_.size()));
    spare_.append_in_room() = items_.size() - 1;
  }

  AppendList<T> items_;
  AppendList<u32> spare_;
};

}  // namespace warpsim::timing
