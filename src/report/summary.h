// The few lines that are printed for each kernel.
#pragma once

#include <string>

#include "exec/grid.h"

namespace warpsim::report {

std::string summary(const exec::Grid& grid, const config::Config& config, bool is_timed);

}  // namespace warpsim::report
