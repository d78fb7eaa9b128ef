// What an access to shared memory costs without bank conflicts.
#pragma once

#include <algorithm>

#include "exec/kernel.h"

namespace warpsim::exec {

// One pass for each word that a lane moves.
inline u32 least_passes(const Kernel& kernel, u32 op) {
  if (const u32 bytes = kernel.infos[op].access_bytes) return divide_up(bytes, 4);
  return std::max({1, int{kernel.ops[op].result_count}, kernel.ops[op].source_count - 1});
}

}  // namespace warpsim::exec
