// What the texture unit does for one lane: from coordinates to texels, and from those to a result.
#pragma once

#include "isa/texture/filtering.h"

namespace warpsim::isa {

// Reads texels for one instruction of a warp, and records their sectors for timing. Like the
// hardware's, it need not see what the same kernel has stored.
class TexelReader {
 public:
  TexelReader(Context& context, const MicroOp& op) : context_(context), op_(op) {}

  Texel read(const exec::TexelFormat& format, u64 address, u32 lane);
  // Checks and records texels that the caller reads itself.
  void admit(const Lanes<u64>& addresses, u32 bytes, LaneMask mask);

 private:
  void admit(u64 address, u32 bytes, u32 lane);

  Context& context_;
  const MicroOp& op_;
};

using Vector = std::array<f32, 3>;

struct Lookup {
  Geometry geometry = Geometry::k1d;
  u32 layer = 0;
  std::array<u32, 3> at{};  // floats, but for Sampling::load
  std::array<s32, 3> offsets{};
};

class Sampling {
 public:
  Sampling(const exec::Descriptor& texture, const exec::Sampler& sampler, const Lookup& lookup,
           TexelReader& reader, u32 lane);

  // By whole coordinates.
  Texel load(bool obeys_address_modes);
  // Filtered, at a level of detail. Without one it is the base level, which no bias moves.
  Texel sample(std::optional<f32> level);
  [[nodiscard]] f32 level_of_gradients(Vector along_x, Vector along_y) const;
  // One component of each of the four texels that linear filtering would weigh.
  Texel gather(u32 component);

  // The unit moves 8 bytes for a lane in a round, or filters four texels of 4 bytes.
  [[nodiscard]] u32 rounds() const;

 private:
  using Point = std::array<s64, 3>;

  // Appends four taps for each plane that it weighs, and returns the end.
  Tap* weigh(const exec::Image& image, u32 share, Tap* taps);
  Tap* weigh_plane(const exec::Image& image, Point corner, u32 share, Tap* taps);
  [[nodiscard]] s64 position(const exec::Image& image, u32 axis, bool is_linear) const;
  Texel texel_at(const exec::Image& image, Point point, bool crosses_edges = true);
  Texel texel_across_edges(const exec::Image& image, Point point);
  Texel read(const exec::Image& image, const Point& point, u32 face);
  [[nodiscard]] Texel arranged(const Texel& texel) const;

  const exec::Descriptor& texture_;
  exec::Sampler sampler_;
  const Lookup& lookup_;
  TexelReader& reader_;
  u32 lane_;
  u32 axes_;
  Vector at_{};
  u32 layer_ = 0;
  u32 face_ = 0;
};

}  // namespace warpsim::isa
