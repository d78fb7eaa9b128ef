// A list of plain data that is filled and emptied millions of times. Unlike a vector's, its
// append() is small enough to be inlined everywhere, and leaves the item for the caller to write.
#pragma once

#include <algorithm>
#include <utility>

#include "base/huge_pages.h"

namespace warpsim {

template <class T>
class AppendList {
 public:
  using value_type = T;

  AppendList() = default;
  AppendList(AppendList&& other) noexcept { *this = std::move(other); }
  AppendList& operator=(AppendList&& other) noexcept {
    std::swap(first_, other.first_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
    return *this;
  }
  ~AppendList() {
    if (first_ != nullptr) HugePageAllocator<T>().deallocate(first_, limit_ - first_);
  }

  [[gnu::always_inline]] T& append() {
    if (end_ == limit_) [[unlikely]]
      grow(1);
    return *end_++;
  }
  [[gnu::always_inline]] void make_room(std::size_t count) {
    if (static_cast<std::size_t>(limit_ - end_) < count) [[unlikely]]
      grow(count);
  }
  // After make_room().
  [[gnu::always_inline]] T& append_in_room() { return *end_++; }
  // Drops the items from `item` on.
  void cut_at(T* item) { end_ = item; }
  void pop_back() { --end_; }
  void clear() { end_ = first_; }

  [[nodiscard]] T* begin() const { return first_; }
  [[nodiscard]] T* end() const { return end_; }
  [[nodiscard]] T* data() const { return first_; }
  [[nodiscard]] std::size_t size() const { return end_ - first_; }
  [[nodiscard]] bool empty() const { return first_ == end_; }
  [[nodiscard]] T& back() const { return end_[-1]; }
  T& operator[](std::size_t index) const { return first_[index]; }

 private:
  [[gnu::noinline]] void grow(std::size_t more) {
    const std::size_t room = std::max({size() + more, 2 * size(), std::size_t{8}});
    AppendList larger;
    larger.first_ = HugePageAllocator<T>().allocate(room);
    larger.end_ = std::copy(first_, end_, larger.first_);
    larger.limit_ = larger.first_ + room;
    *this = std::move(larger);
  }

  T* first_ = nullptr;
  T* end_ = nullptr;
  T* limit_ = nullptr;
};

}  // namespace warpsim
