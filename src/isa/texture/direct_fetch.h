// Most fetches name single texels inside one image, so that no filter, level or address mode has a
// say. Those are done for a whole warp at once.
#pragma once

#include <optional>

#include "isa/texture/sampling.h"

namespace warpsim::isa {

struct WarpLookup {
  Geometry geometry;
  bool is_by_index;
  std::array<const u32*, 3> at;  // the lanes of each axis
};

using WarpTexels = std::array<Lanes<u32>, 4>;  // by component

// Nothing, and no effect, unless the fetch of every lane is of that kind.
std::optional<WarpTexels> fetch_directly(const exec::Descriptor& texture,
                                         const exec::Sampler& sampler, const WarpLookup& lookup,
                                         TexelReader& reader, LaneMask mask);

}  // namespace warpsim::isa
