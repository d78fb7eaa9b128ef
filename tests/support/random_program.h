// Seeded CUDA programs with calls, pointers, recursion, structures, local arrays and divergence.
#pragma once

#include <string>

namespace warpsim::test {

// One source file with the programs of `count` seeds. It runs each on the GPU and on the host,
// prints the seeds that differ, and ends with a line that counts those that agree.
std::string random_programs(unsigned first_seed, unsigned count);

}  // namespace warpsim::test
