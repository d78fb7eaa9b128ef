// Hints for the host's own caches.
#pragma once

#include <cstddef>

namespace warpsim {

constexpr std::size_t kHostLineBytes = 64;

inline void host_prefetch(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function or a loop that only prefetches to do nothing, and removes it.
  asm volatile("");
}

template <class T>
void host_prefetch(const T* first, std::size_t count) {
  const auto* bytes = reinterpret_cast<const std::byte*>(first);
  for (std::size_t at = 0; at < count * sizeof(T); at += kHostLineBytes) host_prefetch(bytes + at);
  host_prefetch(bytes + count * sizeof(T) - 1);
}

// For a list that is one of many that grow at the same time, which the host cannot follow.
template <class List>
void host_prefetch_end(const List& list) {
  host_prefetch(reinterpret_cast<const std::byte*>(list.data() + list.size()) + kHostLineBytes);
}

}  // namespace warpsim
