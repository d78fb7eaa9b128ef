// Sums the rows of matrices, as the gradient of a bias needs.
#pragma once

#include "common/queue.h"

namespace warpsim::standins {

// to[row] = scale * the sum of that row, for each matrix of a batch. `scale` may be null.
void sum_rows(Queue& queue, const View& to, Type to_type, const View& from, Type from_type,
              Index rows, Index columns, Index batches, const float* scale);

}  // namespace warpsim::standins
