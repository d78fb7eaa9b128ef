// Runs points on this machine. A Slurm job does the same with one point.
#pragma once

#include <vector>

#include "sweep/progress.h"

namespace warpsim::sweep {

// The cores that this process may use.
std::size_t available_cores();

// Records each point's outcome in its folder. When asked to stop, kills those that are running.
void run_locally(const std::vector<PointFolder>& points, std::size_t at_once, Progress& progress);

}  // namespace warpsim::sweep
