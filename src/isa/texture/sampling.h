// What the lanes of a fetch ask of one texture through one sampler.
#pragma once

#include "isa/texture/texels.h"

namespace warpsim::isa {

// The operands of a fetch. All but the layer are by axis.
struct Lookup {
  Geometry geometry = Geometry::k1d;
  bool is_by_index = false;
  const u32* layer = nullptr;      // if the geometry has one
  std::array<const u32*, 3> at{};  // floats, unless it is by index
  std::array<Lanes<s32>, 3> offsets;
};

struct Sampling {
  // `is_own` says that the instruction names no sampler.
  Sampling(const exec::Descriptor& texture, const exec::Sampler& sampler, bool is_own,
           const Lookup& lookup, LaneMask lanes);

  [[nodiscard]] const u32* coordinates(u32 axis) const {
    return is_cube() ? on_faces[axis].data() : lookup.at[axis];
  }
  [[nodiscard]] bool is_cube() const { return lookup.geometry >= Geometry::kCube; }
  // The unit moves 8 bytes for a lane in a round, or filters four texels of 4 bytes.
  [[nodiscard]] u32 rounds() const;

  const exec::Descriptor& texture;
  const Lookup& lookup;
  exec::Sampler sampler;  // as it takes effect
  u32 axes;               // of an image or a face
  LaneMask absent = 0;    // They name nothing that the texture has, and get zeros.
  Lanes<u32> layers;      // the first slice of each lane's layer or cube

  // Of a cube only.
  Lanes<u32> faces;
  std::array<Lanes<u32>, 2> on_faces;  // floats
};

}  // namespace warpsim::isa
