// Offers the simulator the host's way of computing a product's kernel.
#pragma once

#include "base/host_job.h"
#include "gemm/plan.h"

namespace warpsim::standins {

// Empty for the kernels that only a GPU can run.
HostRoutine host_routine_for(const Product& product, const Plan& plan);

}  // namespace warpsim::standins
