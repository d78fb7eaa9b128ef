// What nvcc's start-up code tells the runtime: which host addresses stand for which kernels and
// variables. Nothing is parsed until it is used.
#pragma once

#include "runtime/call.h"

namespace warpsim::cudart {

// Both load the module on the calling thread's device, and throw.
device::Module::Function& find_function(Call& call, const void* host_function);
device::Module::Variable find_variable(Call& call, const void* host_variable);

}  // namespace warpsim::cudart
