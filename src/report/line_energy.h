// Shares a launch's dynamic energy out among its micro-ops.
#pragma once

#include <span>

#include "exec/grid.h"

namespace warpsim::report {

// In picojoules, by micro-op. Each part's energy goes to those that used the part, in proportion.
// A plug-in's goes to none.
std::vector<double> energy_by_op(const exec::Grid& grid, std::span<const exec::OpCounts> counts);

}  // namespace warpsim::report
