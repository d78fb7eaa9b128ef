#include "isa/texture/level_of_detail.h"

#include <cmath>

#include "isa/texture/taps.h"

namespace warpsim::isa {
namespace {

// The hardware's estimate of a vector's length.
f32 length_of(Vector vector) {
  for (f32& part : vector) part = std::isnan(part) ? 0 : std::abs(part);
  const f32 lesser = std::min(vector[0], vector[1]);
  const f32 greater = std::max(vector[0], vector[1]);
  return std::max(greater, vector[2]) + std::clamp(vector[2], lesser, greater) * (11.0F / 32) +
         std::min(lesser, vector[2]) / 4;
}

}  // namespace

f32 level_of_gradients(const Sampling& sampling, u32 lane, Vector along_x, Vector along_y) {
  for (Vector* gradient : {&along_x, &along_y}) {
    if (sampling.is_cube()) {
      // From here to where the neighbour's direction meets the plane of this face.
      for (u32 axis = 0; axis < 3; ++axis)
        (*gradient)[axis] += from_stored<f32>(sampling.lookup.at[axis][lane]);
      *gradient = place_on_face(sampling.faces[lane], *gradient);
      for (const u32 axis : {0, 1})
        (*gradient)[axis] -= from_stored<f32>(sampling.on_faces[axis][lane]);
    }
    for (u32 axis = 0; axis < 3; ++axis) {
      const u32 extent =
          sampling.sampler.is_normalised ? extent_of(sampling.texture.image, axis) : 1;
      (*gradient)[axis] = axis < sampling.axes ? (*gradient)[axis] * static_cast<f32>(extent) : 0;
    }
  }
  const auto diagonal = [&](f32 sign) {
    return length_of({along_x[0] + sign * along_y[0], along_x[1] + sign * along_y[1],
                      along_x[2] + sign * along_y[2]}) *
           (11.0F / 16);
  };
  return std::log2(std::max({length_of(along_x), length_of(along_y), diagonal(1), diagonal(-1)}));
}

u32 bounded_level(const Sampling& sampling, f32 level) {
  const exec::Sampler& sampler = sampling.sampler;
  if (std::isnan(level) || level < sampler.least_level) level = sampler.least_level;
  level = std::min(level, sampler.most_level);
  const auto last = static_cast<f32>(sampling.texture.levels - 1);
  const auto fixed = static_cast<u32>((level > 0 ? std::min(level, last) : 0) * kWholeWeight);
  if (sampler.level_filter == exec::Filter::kLinear) return fixed;
  return (fixed + kWholeWeight / 2) / kWholeWeight * kWholeWeight;
}

}  // namespace warpsim::isa
