// Support for the programs that use mbarriers, bulk copies and clusters.
#pragma once

#include <cuda.h>

#include "../../../calibrate/hopper.h"
#include "../support.h"

template <class T>
T* random_array(size_t count, uint64_t mask = ~0ULL) {
  static Random random;
  T* data = shared_array<T>(count);
  for (size_t i = 0; i < count; ++i) data[i] = random.next() & mask;
  return data;
}
