// The driver's description of a copy, to and from the one that both APIs share.
#pragma once

#include "common/copy.h"
#include "driver/call.h"

namespace warpsim::driver {

// Throws for one that is wrong.
Copy copy_from(const CUDA_MEMCPY3D* description);
CUDA_MEMCPY3D description_of(Call& call, const Copy& copy);

}  // namespace warpsim::driver
