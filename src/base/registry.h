// Parts that announce themselves from their own file: options, counters, policies, forms.
#pragma once

#include <vector>

namespace warpsim {

// All objects of type T that were enrolled. Never destroyed, so it outlives every caller.
template <class T>
std::vector<const T*>& enrolled() {
  static auto* const all = new std::vector<const T*>;
  return *all;
}

}  // namespace warpsim
