#include "isa/texture/sampling.h"

#include <cmath>

#include "exec/access.h"

namespace warpsim::isa {
namespace {

using exec::AddressMode;
using exec::Filter;
using exec::Image;

u32 share_of(u32 whole, u32 fraction) {
  return (whole * fraction + kWholeWeight / 2) / kWholeWeight;
}

u32 extent_of(const Image& image, u32 axis) {
  return axis == 0 ? image.width : axis == 1 ? image.height : image.depth;
}

// Negative for the border.
s64 addressed(s64 index, s64 extent, AddressMode mode) {
  if (index >= 0 && index < extent) return index;
  if (mode == AddressMode::kBorder) return -1;
  if (mode != AddressMode::kWrap && mode != AddressMode::kMirror)
    return std::clamp<s64>(index, 0, extent - 1);
  const s64 period = mode == AddressMode::kWrap ? extent : 2 * extent;
  const s64 within = (index % period + period) % period;
  return within < extent ? within : period - 1 - within;
}

// For each face of a cube: the axes of a direction that run along its rows and columns, and their
// signs.
struct Face {
  std::array<u32, 2> axes;
  std::array<f32, 2> signs;
};
constexpr Face kFaces[] = {{{2, 1}, {-1, -1}}, {{2, 1}, {1, -1}}, {{0, 2}, {1, 1}},
                           {{0, 2}, {1, -1}},  {{0, 1}, {1, -1}}, {{0, 1}, {-1, -1}}};

// Where a direction meets the plane of a face, which runs from 0 to 1.
Vector place_on(u32 face, const Vector& direction) {
  const f32 scale = 1 / std::abs(direction[face / 2]);
  const auto along = [&](u32 i) {
    return (direction[kFaces[face].axes[i]] * scale * kFaces[face].signs[i] + 1) / 2;
  };
  return {along(0), along(1), 0};
}

// Returns the face that `direction` points at, and leaves in it the place there.
u32 project(Vector& direction) {
  u32 major = 2;
  for (const u32 axis : {1, 0}) {
    if (std::abs(direction[axis]) > std::abs(direction[major])) major = axis;
  }
  const u32 face = 2 * major + (direction[major] < 0 ? 1 : 0);
  direction = place_on(face, direction);
  return face;
}

// The hardware's estimate of a vector's length.
f32 length_of(Vector vector) {
  for (f32& part : vector) part = std::isnan(part) ? 0 : std::abs(part);
  std::ranges::sort(vector);
  return vector[2] + vector[1] * (11.0F / 32) + vector[0] / 4;
}

}  // namespace

Texel TexelReader::read(const exec::TexelFormat& format, u64 address, u32 lane) {
  admit(address, format.bytes(), lane);
  return unpack_texel(format, exec::host_pointer(address));
}

void TexelReader::admit(const Lanes<u64>& addresses, u32 bytes, LaneMask mask) {
  const u64 first = addresses[std::countr_zero(mask)];
  u64 differences = 0;
  for (const u32 lane : SetBits(mask)) differences |= addresses[lane] ^ first;
  const bool is_one_page = differences < exec::PageTable::kPageBytes &&
                           ((differences | first) & (bytes - 1)) == 0 &&
                           context_.pages->translate_page(first) != 0;
  if (is_one_page && context_.trace == nullptr) {
    if (context_.grid->survey != nullptr)
      exec::survey_lanes(context_, addresses, mask, bytes, false);
    return;
  }
  for (const u32 lane : SetBits(mask)) admit(addresses[lane], bytes, lane);
}

void TexelReader::admit(u64 address, u32 bytes, u32 lane) {
  const u64 physical = context_.pages->translate(address, bytes);
  if (physical == 0 || (address & (bytes - 1)) != 0) {
    context_.fault(Status::kIllegalAddress, op_, lane,
                   fmt::format("fetch of a texel at unmapped address {:#x}", address));
  }
  if (context_.grid->survey != nullptr) exec::survey_range(context_, address, bytes, false);
  if (context_.trace == nullptr) return;
  context_.addresses->texel(*context_.trace, address, physical);
  exec::pause_if_trace_is_full(context_);
}

Sampling::Sampling(const exec::Descriptor& texture, const exec::Sampler& sampler,
                   const Lookup& lookup, TexelReader& reader, u32 lane)
    : texture_(texture),
      sampler_(sampler),
      lookup_(lookup),
      reader_(reader),
      lane_(lane),
      axes_(axes_of(lookup.geometry)) {
  for (u32 axis = 0; axis < axes_; ++axis) at_[axis] = from_stored<f32>(lookup.at[axis]);
  const u32 faces = lookup.geometry >= Geometry::kCube ? 6 : 1;
  layer_ = texture.layers_before +
           faces * std::min(lookup.layer, std::max(texture.layers() / faces, 1U) - 1);
  if (faces == 6) {
    face_ = project(at_);
    axes_ = 2;
    sampler_.is_normalised = true;
  }
  if (texture.image.format.is_integer()) sampler_.filter = sampler_.level_filter = Filter::kNearest;
  sampler_.is_seamless &= faces == 6;
  for (AddressMode& mode : sampler_.address_modes) {
    // Only normalised coordinates repeat.
    if (sampler_.is_seamless || (!sampler_.is_normalised && mode <= AddressMode::kMirror))
      mode = AddressMode::kClamp;
  }
}

Texel Sampling::load(bool obeys_address_modes) {
  Point point{};
  for (u32 axis = 0; axis < axes_; ++axis)
    point[axis] = s64{static_cast<s32>(lookup_.at[axis])} + lookup_.offsets[axis];
  if (texture_.is_buffer || !obeys_address_modes) {
    const bool is_absent = lookup_.geometry == Geometry::k1d
                               ? !texture_.is_buffer
                               : lookup_.layer >= std::max(texture_.layers(), 1U);
    if (is_absent) return arranged({});
    sampler_.address_modes.fill(AddressMode::kBorder);
    sampler_.border = {};
  }
  return arranged(unfiltered(texture_, texel_at(texture_.image, point)));
}

Texel Sampling::sample(std::optional<f32> level) {
  const f32 biased = level ? *level + sampler_.level_bias : 0;
  const f32 bounded = std::fmin(std::fmax(biased, sampler_.least_level), sampler_.most_level);
  const f32 most = static_cast<f32>(texture_.levels - 1);
  u32 fixed = static_cast<u32>(std::clamp(bounded > 0 ? bounded : 0, 0.0F, most) * kWholeWeight);
  if (sampler_.level_filter == Filter::kNearest) fixed = share_of(fixed, 1) * kWholeWeight;
  const Image image = texture_.image.level(fixed / kWholeWeight);
  const u32 next_share = fixed % kWholeWeight;
  if (sampler_.filter == Filter::kNearest && next_share == 0) {
    Point point{};
    for (u32 axis = 0; axis < axes_; ++axis) point[axis] = position(image, axis, false) >> 8;
    return arranged(unfiltered(texture_, texel_at(image, point, false)));
  }
  std::array<Tap, 16> taps;
  Tap* end = weigh(image, kWholeWeight - next_share, taps.data());
  if (next_share != 0) end = weigh(image.level(1), next_share, end);
  return arranged(filtered(texture_, {taps.data(), end}));
}

f32 Sampling::level_of_gradients(Vector along_x, Vector along_y) const {
  for (Vector* gradient : {&along_x, &along_y}) {
    if (lookup_.geometry >= Geometry::kCube) {
      // From here to where the neighbour's direction meets the plane of this face.
      for (u32 axis = 0; axis < 3; ++axis) (*gradient)[axis] += from_stored<f32>(lookup_.at[axis]);
      const Vector there = place_on(face_, *gradient);
      *gradient = {there[0] - at_[0], there[1] - at_[1], 0};
    }
    for (u32 axis = 0; axis < 3; ++axis) {
      const u32 extent = sampler_.is_normalised ? extent_of(texture_.image, axis) : 1;
      (*gradient)[axis] = axis < axes_ ? (*gradient)[axis] * static_cast<f32>(extent) : 0;
    }
  }
  const auto diagonal = [&](f32 sign) {
    return length_of({along_x[0] + sign * along_y[0], along_x[1] + sign * along_y[1],
                      along_x[2] + sign * along_y[2]}) *
           (11.0F / 16);
  };
  return std::log2(std::max({length_of(along_x), length_of(along_y), diagonal(1), diagonal(-1)}));
}

Texel Sampling::gather(u32 component) {
  const Image& image = texture_.image;
  const s64 x = position(image, 0, true) >> 8;
  const s64 y = position(image, 1, true) >> 8;
  const auto at = [&](s64 column, s64 row) {
    return arranged(unfiltered(texture_, texel_at(image, {column, row, 0})))[component];
  };
  return {at(x, y + 1), at(x + 1, y + 1), at(x + 1, y), at(x, y)};
}

u32 Sampling::rounds() const {
  const u32 bytes = texture_.image.format.bytes();
  const u32 levels = sampler_.level_filter == Filter::kLinear && texture_.levels > 1 ? 2 : 1;
  if (sampler_.filter == Filter::kNearest) return levels * divide_up(bytes, 8);
  return levels * divide_up(bytes, 4) * (axes_ == 3 ? 2 : 1);
}

// In 256ths of a texel. For filtering, 0 is the centre of the first texel and not its edge.
s64 Sampling::position(const Image& image, u32 axis, bool is_linear) const {
  const u32 extent = extent_of(image, axis);
  f64 texels = std::abs(at_[axis]) >= 0x1p-126F ? std::clamp(at_[axis], -0x1p24F, 0x1p24F) : 0;
  if (sampler_.is_normalised) {
    // The coordinate becomes a fixed-point number before it is scaled.
    const auto steps =
        static_cast<f64>(u64{1} << std::max<u32>(21, std::bit_width(extent - 1) + 7));
    texels = std::floor(texels * steps) / steps * extent;
  }
  texels = std::clamp(texels, -0x1p52, 0x1p52) + lookup_.offsets[axis];
  return static_cast<s64>(
      std::floor(is_linear ? (texels - 0.5) * kWholeWeight + 0.5 : texels * kWholeWeight));
}

// Each weight is rounded to eight bits: first along z, then x, then y.
Tap* Sampling::weigh(const Image& image, u32 share, Tap* taps) {
  const bool is_linear = sampler_.filter == Filter::kLinear;
  Point corner{};
  for (u32 axis = 0; axis < axes_; ++axis) {
    corner[axis] = position(image, axis, is_linear);
    if (!is_linear) corner[axis] &= ~s64{0xFF};
    // It is the position that is clamped, so the weights are too.
    if (sampler_.address_modes[axis] == AddressMode::kClamp && !sampler_.is_seamless)
      corner[axis] = std::clamp<s64>(corner[axis], 0, s64{extent_of(image, axis) - 1} << 8);
  }
  const u32 behind = share_of(share, corner[2] & 0xFF);
  taps = weigh_plane(image, corner, share - behind, taps);
  corner[2] += kWholeWeight;
  return behind == 0 ? taps : weigh_plane(image, corner, behind, taps);
}

Tap* Sampling::weigh_plane(const Image& image, Point corner, u32 share, Tap* taps) {
  const u32 right = share_of(share, corner[0] & 0xFF);
  const u32 top_left = share_of(share - right, kWholeWeight - (corner[1] & 0xFF));
  const u32 bottom_right = share_of(right, corner[1] & 0xFF);
  std::array<u32, 4> weights{top_left, right - bottom_right, share - right - top_left,
                             bottom_right};
  const auto point_of = [&corner](u32 i) {
    return Point{(corner[0] >> 8) + i % 2, (corner[1] >> 8) + i / 2, corner[2] >> 8};
  };
  // Only three texels meet at a corner of a cube, and they share the fourth one's weight.
  for (u32 i = 0; i < 4 && sampler_.is_seamless; ++i) {
    const Point point = point_of(i);
    if (addressed(point[0], image.width, AddressMode::kBorder) >= 0 ||
        addressed(point[1], image.height, AddressMode::kBorder) >= 0)
      continue;
    const u32 third = (weights[i] + 1) / 3;
    weights[i ^ 1] += third;
    weights[i ^ 2] += third;
    weights[i ^ 3] += std::exchange(weights[i], 0) - 2 * third;
  }
  for (u32 i = 0; i < 4; ++i)
    *taps++ = {weights[i] == 0 ? Texel{} : texel_at(image, point_of(i)), weights[i]};
  return taps;
}

Texel Sampling::texel_at(const Image& image, Point point, bool crosses_edges) {
  if (sampler_.is_seamless && crosses_edges) return texel_across_edges(image, point);
  for (u32 axis = 0; axis < axes_; ++axis) {
    point[axis] = addressed(point[axis], extent_of(image, axis), sampler_.address_modes[axis]);
    if (point[axis] < 0) return as_stored(texture_, sampler_.border);
  }
  return read(image, point, face_);
}

// A texel beyond an edge of a face is the nearest one of the face next to it.
Texel Sampling::texel_across_edges(const Image& image, Point point) {
  const s64 last = s64{image.width} - 1;
  const auto extent = static_cast<f32>(image.width);
  Vector direction;
  direction[face_ / 2] = face_ % 2 == 0 ? 1 : -1;
  for (const u32 i : {0, 1}) {
    direction[kFaces[face_].axes[i]] =
        kFaces[face_].signs[i] * (static_cast<f32>(2 * point[i] + 1) / extent - 1);
  }
  const u32 face = project(direction);
  for (const u32 i : {0, 1})
    point[i] = std::clamp<s64>(static_cast<s64>(direction[i] * extent), 0, last);
  return read(image, point, face);
}

Texel Sampling::read(const Image& image, const Point& point, u32 face) {
  const u64 slice = std::min<u64>(point[2] + layer_ + face, image.slices() - 1);
  return reader_.read(image.format,
                      image.address + slice * image.slice_pitch + point[1] * image.row_pitch +
                          point[0] * image.format.bytes(),
                      lane_);
}

Texel Sampling::arranged(const Texel& texel) const {
  const u32 one = one_of(texture_.image.format);
  const std::array<u32, 6> choices{texel[0], texel[1], texel[2], texel[3], 0, one};
  Texel result;
  for (u32 i = 0; i < 4; ++i) result[i] = choices[static_cast<u8>(texture_.components[i])];
  return result;
}

}  // namespace warpsim::isa
