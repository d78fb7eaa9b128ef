#include "timing/engine/huge_pages.h"

#include <sys/mman.h>

#include <bit>
#include <map>
#include <mutex>
#include <new>
#include <utility>

#include "base/types.h"
#include "timing/engine/host_prefetch.h"

namespace warpsim::timing {
namespace {

constexpr std::size_t kHugePage = 2 * kMiB;

struct Arena {
  std::mutex mutex;
  std::byte* next = nullptr;
  std::size_t left = 0;
  std::map<std::size_t, std::vector<void*>> released;  // by size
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

}  // namespace

void* allocate_in_huge_pages(std::size_t bytes) {
  bytes = rounded(bytes);
  Arena& own = arena();
  const std::scoped_lock lock(own.mutex);
  if (std::vector<void*>& released = own.released[bytes]; !released.empty()) {
    void* const block = released.back();
    released.pop_back();
    return block;
  }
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
  Arena& own = arena();
  const std::scoped_lock lock(own.mutex);
  own.released[rounded(bytes)].push_back(block);
}

}  // namespace warpsim::timing
