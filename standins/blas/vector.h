// What the operations of level 1 share.
#pragma once

#include <optional>

#include "blas/handle.h"
#include "kernels/blas/arguments.h"

namespace warpsim::standins::blas {

struct Vector {
  const void* data;
  Type type;
  Index step;
};

inline kernels::VectorArguments arguments_of(Index n, const Vector& x, const Vector& y) {
  return {first_element(x.data, x.type, n, x.step), first_element(y.data, y.type, n, y.step),
          x.step, y.step, n};
}

// Only the functions whose names end in Ex have one.
inline void require_execution_type(Type element, std::optional<Type> execution) {
  if (!execution) return;
  require_support(bytes_of(element) > 1 && element != CUDA_R_32I &&
                      real_part_of(*execution) == real_part_of(arithmetic_of(element)),
                  "arithmetic in {} on vectors of {}", name_of(*execution), name_of(element));
}

}  // namespace warpsim::standins::blas
