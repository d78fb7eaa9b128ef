// What the driver's compiler would refuse in a module, beyond its syntax and its names.
#pragma once

#include "ptx/syntax.h"

namespace warpsim::lower {

// Throws Status::kInvalidPtx. Instructions that are not simulated are passed over.
void validate(const ptx::Module& module, u32 architecture);

}  // namespace warpsim::lower
