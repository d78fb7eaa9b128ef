// The part of CUDA's runtime that kernels call, in place of NVIDIA's libcudadevrt.
#pragma once

#include "common/call.h"

namespace warpsim::cuda {

// If the grid's kernel calls it.
void attach_device_runtime(exec::Grid& grid, device::Context& context,
                           const device::Module::Function& function);

}  // namespace warpsim::cuda
