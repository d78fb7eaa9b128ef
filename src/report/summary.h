// The few lines that are printed for each kernel.
#pragma once

#include <string>

#include "exec/grid.h"

namespace warpsim::report {

// Templates make names of thousands of characters; the statistics have them whole.
std::string short_name(const std::string& symbol);

std::string summary(const exec::Grid& grid, const config::Config& config, bool is_timed);

// The title of a timed launch's first finding.
std::string bottleneck_of(const exec::Grid& grid, const config::Config& config);

}  // namespace warpsim::report
