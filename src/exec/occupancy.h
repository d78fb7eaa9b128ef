// How many blocks of a kernel fit on an SM, and what they take of it.
#pragma once

#include <string_view>
#include <vector>

#include "config/config.h"

namespace warpsim::exec {

// An amount of each thing that blocks compete for.
struct SmResources {
  u32 blocks = 0;
  u32 warps = 0;
  u32 registers = 0;
  u32 shared_bytes = 0;

  static SmResources of_sm(const config::Config& config);
};

struct Occupancy {
  SmResources per_block;
  u32 blocks_per_sm = 0;
  std::string_view limiter;  // the resource that runs out first

  u32 sm_shared_bytes = 0;  // that an SM sets aside while it runs this kernel
  // Those of an SM that its blocks can use. They are split among the sub-cores, so fewer blocks may
  // fit than their sum suggests.
  u32 sm_registers = 0;

  // `shared_bytes` includes what the driver reserves. `carve_out` is the percentage of an SM's
  // shared memory that the kernel asks for; it gets at least what one block needs.
  static Occupancy of(const config::Config& config, u32 threads, u32 registers_per_thread,
                      u32 shared_bytes, u32 carve_out = 100);
};

// The number of SMs in each GPC. A cluster lies within one, and the largest comes first.
std::vector<u32> sms_by_group(const config::Config& config);
// The first SM of each GPC, and then the number of SMs.
std::vector<u32> first_sms_of_groups(const config::Config& config);

}  // namespace warpsim::exec
