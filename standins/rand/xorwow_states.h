// Where XORWOW's subsequences stand after a seed and an offset.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/rand/sequences.h"

namespace warpsim::standins {

std::vector<kernels::Xorwow> xorwow_states(std::uint64_t seed, std::uint64_t offset);

}  // namespace warpsim::standins
