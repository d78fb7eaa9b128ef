// Memory for the bulk of the GPU's state, such as registers and the caches' tags. It is used all
// over, so in the host's small pages it would cost a page fault for every 4 KiB and many misses of
// its TLB.
#pragma once

#include <cstddef>
#include <vector>

namespace warpsim {

// A block starts at a line of the host's cache. What is released is kept for the next request of
// its size, and never goes back to the system.
void* allocate_in_huge_pages(std::size_t bytes);
void release_to_huge_pages(void* block, std::size_t bytes);

template <class T>
struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <class Other>
  explicit HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(allocate_in_huge_pages(count * sizeof(T)));
  }
  void deallocate(T* block, std::size_t count) { release_to_huge_pages(block, count * sizeof(T)); }
  bool operator==(const HugePageAllocator&) const = default;
};

template <class T>
using HugeVector = std::vector<T, HugePageAllocator<T>>;

// A base for objects of which there are many, each made with `new`.
struct InHugePages {
  static void* operator new(std::size_t bytes) { return allocate_in_huge_pages(bytes); }
  static void operator delete(void* block, std::size_t bytes) {
    release_to_huge_pages(block, bytes);
  }
};

}  // namespace warpsim
