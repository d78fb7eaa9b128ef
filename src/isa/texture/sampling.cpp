#include "isa/texture/sampling.h"

#include "isa/texture/cube.h"

namespace warpsim::isa {
namespace {

using exec::AddressMode;
using exec::Filter;

void project_on_faces(Sampling& sampling, LaneMask lanes) {
  sampling.faces.fill(0);
  sampling.on_faces = {};
  for (const u32 lane : SetBits(lanes)) {
    Vector direction;
    for (u32 axis = 0; axis < 3; ++axis)
      direction[axis] = from_stored<f32>(sampling.lookup.at[axis][lane]);
    sampling.faces[lane] = face_towards(direction);
    const Vector place = place_on_face(sampling.faces[lane], direction);
    for (const u32 axis : {0, 1}) sampling.on_faces[axis][lane] = to_stored(place[axis]);
  }
}

}  // namespace

Sampling::Sampling(const exec::Descriptor& texture, const exec::Sampler& sampler, bool is_own,
                   const Lookup& lookup, LaneMask lanes)
    : texture(texture), lookup(lookup), sampler(sampler), axes(axes_of(lookup.geometry)) {
  layers.fill(texture.layers_before);
  LaneMask past_last_layer = 0;
  if (is_layered(lookup.geometry)) {
    const u32 slices = is_cube() ? kFaces : 1;
    const u32 last = std::max(texture.layers() / slices, 1U) - 1;
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      layers[lane] += slices * std::min(lookup.layer[lane], last);
      past_last_layer |= lookup.layer[lane] > last ? kLaneBit[lane] : 0;
    }
  }

  exec::Sampler& used = this->sampler;
  if (is_cube()) {
    project_on_faces(*this, lanes);
    axes = 2;
    used.is_normalised = true;
  }
  if (texture.image.format.is_integer()) used.filter = used.level_filter = Filter::kNearest;
  used.is_seamless &= is_cube();
  for (AddressMode& mode : used.address_modes) {
    // Only normalised coordinates repeat.
    if (used.is_seamless || (!used.is_normalised && mode <= AddressMode::kMirror))
      mode = AddressMode::kClamp;
  }
  // CUDA's own sampler has no say in a fetch by index, but one that the instruction names does.
  if (lookup.is_by_index && (texture.is_buffer || is_own)) {
    used.address_modes.fill(AddressMode::kBorder);
    used.border = {};
    absent = lookup.geometry == Geometry::k1d && !texture.is_buffer ? kAllLanes : past_last_layer;
  }
}

u32 Sampling::rounds() const {
  const u32 bytes = texture.image.format.bytes();
  const u32 levels = sampler.level_filter == Filter::kLinear && texture.levels > 1 ? 2 : 1;
  if (sampler.filter == Filter::kNearest) return levels * divide_up(bytes, 8);
  return levels * divide_up(bytes, 4) * (axes == 3 ? 2 : 1);
}

}  // namespace warpsim::isa
