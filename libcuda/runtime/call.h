// The runtime's entry points are written in the terms of common/.
#pragma once

#include "common/call.h"

namespace warpsim::cudart {

using namespace cuda;

}  // namespace warpsim::cudart
