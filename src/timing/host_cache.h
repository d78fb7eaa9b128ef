// Hints for the host's own caches, whose misses are most of the time that the model takes.
#pragma once

#include <cstddef>

namespace warpsim::timing {

constexpr std::size_t kHostLineBytes = 64;

inline void warm(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function or a loop that only prefetches to do nothing, and removes it.
  asm volatile("");
}

template <class T>
void warm(const T* first, std::size_t count) {
  const auto* bytes = reinterpret_cast<const std::byte*>(first);
  for (std::size_t at = 0; at < count * sizeof(T); at += kHostLineBytes) warm(bytes + at);
  warm(bytes + count * sizeof(T) - 1);
}

}  // namespace warpsim::timing
