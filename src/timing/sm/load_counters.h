// A warp has no scoreboard for its loads, only a few counters that the assembler shares out. To
// wait for one load is to wait for all that have its counter.
#pragma once

#include <vector>

#include "config/config.h"
#include "exec/kernel.h"

namespace warpsim::timing {

constexpr u32 kUnused = ~0U;

// For each micro-op, the first before the next jump that touches one of its results, or kUnused.
std::vector<u32> first_uses(const exec::Kernel& kernel);

// For each micro-op, a result of each load whose counter it awaits.
std::vector<std::vector<exec::Operand>> waits_on_counters(const exec::Kernel& kernel,
                                                          std::span<const u32> uses,
                                                          const config::Config& config);

}  // namespace warpsim::timing
