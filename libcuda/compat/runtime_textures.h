// The texture and surface references of CUDA 11.
#pragma once

#include "common/call.h"

namespace warpsim::cudart {

// A program may change a bound reference's fields at any time; a launch takes them as they are.
void follow_texture_references(cuda::Call& call);

}  // namespace warpsim::cudart
