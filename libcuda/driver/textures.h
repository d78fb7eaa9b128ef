// What the driver's texture objects and texture references share.
#pragma once

#include "common/textures.h"
#include "driver/call.h"

namespace warpsim::driver {

cudaTextureDesc sampler_from(const CUDA_TEXTURE_DESC& from);

}  // namespace warpsim::driver
