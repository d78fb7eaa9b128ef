// Which micro-ops can miss in the constant cache for a parameter, or for a size of their launch.
#pragma once

#include <vector>

#include "exec/kernel.h"

namespace warpsim::timing {

// For each micro-op, such a line that no earlier one has surely read, or else 0.
std::vector<u8> new_parameter_lines(const exec::Kernel& kernel);

}  // namespace warpsim::timing
