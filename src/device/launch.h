// How a program asks for a kernel to be run.
#pragma once

#include <array>

#include "base/types.h"
#include "config/config.h"
#include "exec/grid.h"
#include "exec/occupancy.h"

namespace warpsim::device {

struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  u64 dynamic_shared_bytes = 0;
  bool is_cooperative = false;
  Dim3 cluster{0, 0, 0};  // in blocks; zeros leave it to the kernel
  bool allows_large_cluster = false;
  std::array<u32, 32> environment{};  // %envreg0 to %envreg31
  u32 carve_out = 100;  // the percentage of an SM's shared memory that it asks to have
};

exec::Occupancy occupancy_of(const config::Config& config, const exec::Kernel& kernel,
                             const LaunchShape& shape);

// Throws if a launch that another GPU has taken does not fit this one.
void check_fit(const config::Config& config, const exec::Launch& launch);

// For the occupancy calls. How many clusters of this launch can be resident at once:
u32 resident_clusters(const config::Config& config, const exec::Kernel& kernel,
                      const LaunchShape& shape);
// and the most blocks that one of its clusters could have.
u32 largest_cluster(const config::Config& config, const exec::Kernel& kernel,
                    const LaunchShape& shape);

}  // namespace warpsim::device
