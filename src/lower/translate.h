// The first step of lowering: a kernel and the functions that it can call, instruction for
// instruction.
#pragma once

#include "lower/ir.h"
#include "lower/lower.h"

namespace warpsim::lower {

struct Program {
  Forms forms;
  exec::KernelInterface interface;
  std::vector<Function> functions;  // the first is the kernel
  bool has_shared_memory = false;
};

Program translate(const Request& request, bool is_as_written = false);

}  // namespace warpsim::lower
