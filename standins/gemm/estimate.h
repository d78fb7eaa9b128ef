// A rough guess at a plan's time, which serves only to choose among plans. The simulator does not
// see it.
#pragma once

#include "gemm/plan.h"

namespace warpsim::standins {

double estimate_cycles(const Plan& plan, const Product& product, const Gpu& gpu);

}  // namespace warpsim::standins
