// Where a kernel's variables lie in the parameter, shared and local spaces.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "exec/kernel.h"
#include "lower/lower.h"

namespace warpsim::lower {

// The results and arguments of a call each start on this boundary, at the foot of the callee's
// frame.
constexpr u32 kArgumentAlignment = 16;

struct Layout {
  explicit Layout(const Request& request);

  // Indices in Module::functions: the kernel, then all that it can reach.
  std::vector<u32> functions;
  std::map<u32, u32> frame_bytes;               // by that index
  std::map<const ptx::Variable*, u32> offsets;  // each in its own space, or its function's frame
  std::set<const ptx::Variable*> outer_locals;  // declared outside any function
  exec::KernelInterface interface;
  bool has_shared_memory = false;
};

}  // namespace warpsim::lower
