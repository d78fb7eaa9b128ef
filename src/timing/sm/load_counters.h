// A warp has no scoreboard for its loads, only a few counters that the assembler shares out. To
// wait for one load is to wait for all that have its counter.
#pragma once

#include <vector>

#include "config/config.h"
#include "exec/kernel.h"

namespace warpsim::timing {

// For each micro-op, a result of each load whose counter it awaits.
std::vector<std::vector<exec::Operand>> waits_on_counters(const exec::Kernel& kernel,
                                                          const config::Config& config);

}  // namespace warpsim::timing
