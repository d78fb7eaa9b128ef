#include "isa/texture/cube.h"

#include <algorithm>
#include <cmath>

namespace warpsim::isa {
namespace {

// The axes of a direction that run along a face's rows and columns, and their signs.
struct Orientation {
  std::array<u32, 2> axes;
  std::array<f32, 2> signs;
};
constexpr Orientation kOrientations[kFaces] = {{{2, 1}, {-1, -1}}, {{2, 1}, {1, -1}},
                                               {{0, 2}, {1, 1}},   {{0, 2}, {1, -1}},
                                               {{0, 1}, {1, -1}},  {{0, 1}, {-1, -1}}};

}  // namespace

Vector place_on_face(u32 face, const Vector& direction) {
  const Orientation& orientation = kOrientations[face];
  const f32 scale = 1 / std::abs(direction[face / 2]);
  const auto along = [&](u32 i) {
    return (direction[orientation.axes[i]] * scale * orientation.signs[i] + 1) / 2;
  };
  return {along(0), along(1), 0};
}

u32 face_towards(const Vector& direction) {
  u32 major = 2;
  for (const u32 axis : {1, 0}) {
    if (std::abs(direction[axis]) > std::abs(direction[major])) major = axis;
  }
  return 2 * major + (direction[major] < 0 ? 1 : 0);
}

CubeTexel across_edge(CubeTexel texel, u32 width) {
  const Orientation& orientation = kOrientations[texel.face];
  const auto extent = static_cast<f32>(width);
  const std::array<s64, 2> point{texel.x, texel.y};
  Vector direction;
  direction[texel.face / 2] = texel.face % 2 == 0 ? 1 : -1;
  for (const u32 i : {0, 1}) {
    direction[orientation.axes[i]] =
        orientation.signs[i] * (static_cast<f32>(2 * point[i] + 1) / extent - 1);
  }
  const u32 face = face_towards(direction);
  const Vector place = place_on_face(face, direction);
  const auto index = [&](u32 i) {
    return std::clamp(static_cast<s32>(place[i] * extent), 0, static_cast<s32>(width - 1));
  };
  return {face, index(0), index(1)};
}

}  // namespace warpsim::isa
