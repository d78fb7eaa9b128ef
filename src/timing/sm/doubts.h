// Counts the work whose time the model is less sure of. report/doubts.h tells the user.
#pragma once

#include "base/counter.h"
#include "exec/cache_hints.h"

namespace warpsim::timing {

// For one warp instruction.
void count_doubt(Counts& counts, exec::Doubt doubt);

}  // namespace warpsim::timing
