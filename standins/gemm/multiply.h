// Launches the kernels of a product.
#pragma once

#include "common/queue.h"
#include "gemm/plan.h"

namespace warpsim::standins {

// The plan of that rank among those that fit so much workspace, or the last of them.
struct Choice {
  Index rank;
  Index workspace_bytes;
};

// Without a choice, it takes the best plan that fits the queue's workspace.
void multiply(Queue& queue, Product product, std::optional<Choice> choice = {});

}  // namespace warpsim::standins
