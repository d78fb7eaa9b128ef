// Copies, converts, transposes and adds tensors of any strides.
#pragma once

#include <optional>
#include <vector>

#include "common/queue.h"

namespace warpsim::standins {

struct Copy {
  struct Axis {
    Index extent;
    Index to;  // the strides
    Index from;
    Index other = 0;
    Index padding = 0;  // zeros that follow in `to`; only its fastest axis may have any
  };

  // to = alpha * from + beta * other, where `other` has the type of `to`.
  struct Blend {
    Type scale;
    Scalar alpha;
    Scalar beta;
    const void* other;
    bool conjugates_from = false;
    bool conjugates_other = false;
  };

  void* to;
  Type to_type;
  const void* from;
  Type from_type;
  std::vector<Axis> axes;
  std::optional<Blend> blend{};
};

void copy(Queue& queue, Copy job);

}  // namespace warpsim::standins
