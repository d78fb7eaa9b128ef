// PTX for a newer GPU may lack the kernels that a program picks for the GPU that it sees.
#pragma once

#include "ptx/syntax.h"

namespace warpsim::device {

// Throws Status::kNoPtx, with the GPU to choose, if the module is for an architecture above this
// one and the kernel's work was left out of it.
void refuse_if_left_out(const ptx::Module& module, const ptx::Function& kernel, u32 architecture);

}  // namespace warpsim::device
