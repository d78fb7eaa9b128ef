#include "isa/sampling.h"

#include <cmath>

namespace warpsim::isa {
namespace {

using exec::AddressMode;
using exec::Filter;
using exec::Image;

// Positions, levels and weights have eight bits of fraction.
constexpr s64 kOne = 256;

u32 share_of(u32 whole, u32 fraction) { return (whole * fraction + kOne / 2) / kOne; }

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

// Returns the face that `direction` points at, and leaves in it the place there, from 0 to 1.
u32 project(Vector& direction) {
  u32 major = 2;
  for (const u32 axis : {1, 0}) {
    if (std::abs(direction[axis]) > std::abs(direction[major])) major = axis;
  }
  const u32 face = 2 * major + (direction[major] < 0 ? 1 : 0);
  const f32 scale = 1 / std::abs(direction[major]);
  const auto along = [&](u32 i) {
    return (direction[kFaces[face].axes[i]] * scale * kFaces[face].signs[i] + 1) / 2;
  };
  direction = {along(0), along(1), 0};
  return face;
}

u32 from_srgb(u32 bits) {
  const f64 value = from_stored<f32>(bits);
  return to_stored(
      static_cast<f32>(value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4)));
}

}  // namespace

TexelReader::TexelReader(Context& context, const MicroOp& op) : context_(context), op_(op) {
  if (context.trace != nullptr) first_line_ = context.trace->lines.size();
}

Texel TexelReader::read(const exec::TexelFormat& format, u64 address, u32 lane) {
  const u64 physical = context_.pages->translate(address, format.bytes());
  if (physical == 0 || address % format.bytes() != 0) {
    context_.fault(Status::kIllegalAddress, op_, lane,
                   fmt::format("fetch of a texel at unmapped address {:#x}", address));
  }
  if (exec::Trace* trace = context_.trace) {
    const u32 line = physical / exec::kLineBytes;
    std::size_t at = trace->lines.size();
    while (at != first_line_ && trace->lines[at - 1].line != line) --at;
    if (at == first_line_) {
      trace->lines.push_back({line});
      ++trace->records.back().lines;
      at = trace->lines.size();
      if (at >= exec::Trace::kEnoughLines) context_.request = exec::Request::kPause;
    }
    trace->lines[at - 1].sectors |= 1 << physical % exec::kLineBytes / exec::kSectorBytes;
  }
  return decode_texel(format, exec::host_pointer(address));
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
    sampler_.address_modes.fill(AddressMode::kBorder);
    sampler_.border = {};
  }
  return arranged(texel_at(texture_.image, point));
}

Texel Sampling::sample(f32 level) {
  const f32 bounded =
      std::fmin(std::fmax(level + sampler_.level_bias, sampler_.least_level), sampler_.most_level);
  const f32 most = static_cast<f32>(texture_.levels - 1);
  u32 fixed = static_cast<u32>(std::fmin(std::fmax(bounded, 0.0F), most) * kOne);
  if (sampler_.level_filter == Filter::kNearest || texture_.image.format.is_integer())
    fixed = (fixed + kOne / 2) / kOne * kOne;
  Taps taps;
  weigh(fixed / kOne, kOne - fixed % kOne, taps);
  if (fixed % kOne != 0) weigh(fixed / kOne + 1, fixed % kOne, taps);
  return arranged(blend(taps));
}

f32 Sampling::level_of_gradients(const Vector& along_x, const Vector& along_y) const {
  const auto squared_length = [this](const Vector& gradient) {
    f32 sum = 0;
    for (u32 axis = 0; axis < axes_; ++axis) {
      const f32 texels = gradient[axis] * static_cast<f32>(extent_of(texture_.image, axis));
      sum += texels * texels;
    }
    return sum;
  };
  return std::log2(std::max(squared_length(along_x), squared_length(along_y))) / 2;
}

Texel Sampling::gather(u32 component) {
  const Image& image = texture_.image;
  const s64 x = position(image, 0, true) >> 8;
  const s64 y = position(image, 1, true) >> 8;
  const auto at = [&](s64 column, s64 row) {
    return arranged(texel_at(image, {column, row, 0}))[component];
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
  const f64 extent = extent_of(image, axis);
  f64 texels = std::isnan(at_[axis]) ? 0 : at_[axis];
  texels = std::clamp(texels, -0x1p32, 0x1p32) * (sampler_.is_normalised ? extent : 1);
  texels = std::clamp(texels, -0x1p52, 0x1p52) + lookup_.offsets[axis];
  return static_cast<s64>(std::floor(is_linear ? (texels - 0.5) * kOne + 0.5 : texels * kOne));
}

void Sampling::weigh(u32 level, u32 share, Taps& taps) {
  const Image image = texture_.image.level(level);
  const bool is_linear = sampler_.filter == Filter::kLinear && !image.format.is_integer();
  // Each axis splits every corner so far in two.
  std::array<std::pair<Point, u32>, 8> corners;
  corners[0] = {{}, share};
  u32 count = 1;
  for (u32 axis = axes_; axis-- != 0;) {
    const s64 fixed = position(image, axis, is_linear);
    for (u32 i = 0; i < count; ++i) corners[i].first[axis] = fixed >> 8;
    if (!is_linear) continue;
    for (u32 i = 0; i < count; ++i) {
      auto& [point, weight] = corners[count + i] = corners[i];
      ++point[axis];
      weight = share_of(weight, fixed & (kOne - 1));
      corners[i].second -= weight;
    }
    count *= 2;
  }
  for (const auto& [point, weight] : std::span(corners).first(count)) {
    if (weight != 0) taps.taps[taps.count++] = {texel_at(image, point), weight};
  }
}

Texel Sampling::texel_at(const Image& image, Point point) {
  if (sampler_.is_seamless) return texel_across_edges(image, point);
  for (u32 axis = 0; axis < axes_; ++axis) {
    point[axis] = addressed(point[axis], extent_of(image, axis), sampler_.address_modes[axis]);
    if (point[axis] >= 0) continue;
    std::array<std::byte, 16> border;
    encode_texel(image.format, sampler_.border, border.data());
    return decode_texel(image.format, border.data());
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
  Texel texel = reader_.read(image.format,
                             image.address + slice * image.slice_pitch +
                                 point[1] * image.row_pitch + point[0] * image.format.bytes(),
                             lane_);
  for (u32 i = 0; i < 3 && texture_.is_srgb; ++i) texel[i] = from_srgb(texel[i]);
  return texel;
}

Texel Sampling::blend(const Taps& taps) const {
  if (taps.count == 1) return taps.taps[0].texel;
  Texel result{};
  for (u32 i = 0; i < 4 && texture_.image.format.bits[i] != 0; ++i) {
    f64 sum = 0;
    for (const Tap& tap : std::span(taps.taps).first(taps.count))
      sum += f64{from_stored<f32>(tap.texel[i])} * tap.weight;
    result[i] = to_stored(static_cast<f32>(sum / kOne));
  }
  return result;
}

Texel Sampling::arranged(const Texel& texel) const {
  const u32 one = texture_.image.format.is_integer() ? 1 : to_stored(1.0F);
  const std::array<u32, 6> choices{texel[0], texel[1], texel[2], texel[3], 0, one};
  Texel result;
  for (u32 i = 0; i < 4; ++i) result[i] = choices[static_cast<u8>(texture_.components[i])];
  return result;
}

}  // namespace warpsim::isa
