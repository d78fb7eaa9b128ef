// A maximum or a minimum that several host threads may move at once.
#pragma once

#include <atomic>

namespace warpsim {

template <class T>
void raise_atomically(T& bound, T value) {
  const std::atomic_ref shared(bound);
  for (T known = shared; known < value && !shared.compare_exchange_weak(known, value);) {
  }
}

template <class T>
void lower_atomically(T& bound, T value) {
  const std::atomic_ref shared(bound);
  for (T known = shared; known > value && !shared.compare_exchange_weak(known, value);) {
  }
}

}  // namespace warpsim
