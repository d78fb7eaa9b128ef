// Runs of elements in the GPU's memory, as floats.
#pragma once

#include "common/types.h"

namespace warpsim::standins::host {

struct Run {
  [[nodiscard]] int element_bytes() const { return type == CUDA_R_32F ? 4 : 2; }
  [[nodiscard]] Run from(Index offset) const {
    return {moved(data, offset * element_bytes()), type, stride};
  }

  void read(Index count, float* to) const;
  void write(Index count, const float* from) const;

  void* data;
  Type type;
  Index stride = 1;
};

// The start of one matrix of a batch.
Run matrix_of(const View& view, Type type, Index batch);

// Takes the innermost index off `number`.
inline Index divide(Index& number, const kernels::Divisor& divisor) {
  const auto whole = static_cast<unsigned>(number);
  number = whole / divisor.value;
  return whole % divisor.value;
}

}  // namespace warpsim::standins::host
