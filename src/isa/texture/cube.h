// A cubemap is six faces, and a fetch names a direction from its centre.
#pragma once

#include <array>

#include "base/types.h"

namespace warpsim::isa {

using Vector = std::array<f32, 3>;

constexpr u32 kFaces = 6;

// Where a direction meets the plane of a face, which runs from 0 to 1.
Vector place_on_face(u32 face, const Vector& direction);
u32 face_towards(const Vector& direction);

struct CubeTexel {
  u32 face;
  s32 x;
  s32 y;
};

// A texel beyond an edge of its face is the nearest one of the face next to it.
CubeTexel across_edge(CubeTexel texel, u32 width);

}  // namespace warpsim::isa
