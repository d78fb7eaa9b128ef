// A device's attributes. Its properties are made of them, so the two agree.
#pragma once

#include "runtime/call.h"

namespace warpsim::cudart {

// Throws for one that does not exist.
int attribute_of(const device::Device& device, cudaDeviceAttr attribute);

}  // namespace warpsim::cudart
