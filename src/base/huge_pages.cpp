#include "base/huge_pages.h"

#include <sys/mman.h>

#include <array>
#include <bit>
#include <mutex>
#include <new>
#include <utility>

#include "base/host_prefetch.h"
#include "base/types.h"

namespace warpsim {
namespace {

constexpr std::size_t kHugePage = 2 * kMiB;

// AddressSanitizer guards only the blocks that come straight from the heap.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kUsesHeap = true;
#else
constexpr bool kUsesHeap = false;
#endif
constexpr std::align_val_t kAlignment{kHostLineBytes};

struct Arena {
  std::mutex mutex;
  std::byte* next = nullptr;
  std::size_t left = 0;
  std::array<void*, 256> released{};  // by class_of(); each block points to the next
};

// It is never destroyed, since static destructors may still run kernels.
Arena& arena() {
  static auto* const only = new Arena;
  return *only;
}

// There are four sizes for each power of two, so that a released block is likely to be used again.
std::size_t rounded(std::size_t bytes) {
  return round_up(bytes, std::max(std::bit_floor(bytes) / 4, kHostLineBytes));
}

std::size_t class_of(std::size_t rounded_bytes) {
  const u32 shift = std::bit_width(rounded_bytes) - 3;
  return 4 * shift + (rounded_bytes >> shift) % 4;
}

}  // namespace

void* allocate_in_huge_pages(std::size_t bytes) {
  if (kUsesHeap) return ::operator new(bytes, kAlignment);
  bytes = rounded(bytes);
  Arena& own = arena();
  const std::scoped_lock lock(own.mutex);
  if (void*& released = own.released[class_of(bytes)]; released != nullptr)
    return std::exchange(released, *static_cast<void**>(released));
  if (bytes > own.left) {
    // The host commits only the pages that are touched. They come from the heap and not from mmap,
    // so that a leak checker follows the pointers in them.
    const std::size_t size = round_up(std::max(bytes, 32 * kHugePage), kHugePage);
    own.next = static_cast<std::byte*>(::operator new (size, std::align_val_t{kHugePage}));
    own.left = size;
    madvise(own.next, size, MADV_HUGEPAGE);
  }
  own.left -= bytes;
  return std::exchange(own.next, own.next + bytes);
}

void release_to_huge_pages(void* block, std::size_t bytes) {
  if (kUsesHeap) return ::operator delete(block, kAlignment);
  Arena& own = arena();
  const std::scoped_lock lock(own.mutex);
  *static_cast<void**>(block) = std::exchange(own.released[class_of(rounded(bytes))], block);
}

}  // namespace warpsim
