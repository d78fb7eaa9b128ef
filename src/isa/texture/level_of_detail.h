// Which levels of a mipmap a lane reads.
#pragma once

#include "isa/texture/cube.h"
#include "isa/texture/sampling.h"

namespace warpsim::isa {

f32 level_of_gradients(const Sampling& sampling, u32 lane, Vector along_x, Vector along_y);
// Within the sampler's bounds and the texture's, in 256ths. It takes the level with its bias.
u32 bounded_level(const Sampling& sampling, f32 level);

}  // namespace warpsim::isa
