#include "isa/texture/addressing.h"

#include <cmath>

#include "isa/texture/cube.h"

namespace warpsim::isa {
namespace {

using exec::AddressMode;
using exec::Image;

// Along one axis.
struct Positions {
  Lanes<s32> texels;  // within one repetition, where the image repeats
  Lanes<u32> fractions;
};
using Corners = std::array<Positions, 3>;

// Where texels lie along one axis, once its address mode has had its say.
struct Places {
  Lanes<u64> bytes;
  LaneMask outside;  // before the mode was applied
  LaneMask in_border;
};

// Any index beyond this stands for all.
constexpr s32 kFar = 2 * kLargestExtent;

u32 share_of(u32 whole, u32 fraction) {
  return (whole * fraction + kWholeWeight / 2) / kWholeWeight;
}

// The unit clamps a coordinate, and takes a tiny one or a NaN for 0.
f32 coordinate_of(u32 bits) {
  const auto value = from_stored<f32>(bits);
  const f32 size = std::abs(value);
  return size >= 0x1p-126F ? std::copysign(std::min(size, 0x1p24F), value) : 0;
}

// For coordinates that count texels.
void find_nearest(const Sampling& sampling, u32 axis, Lanes<s32>& texels) {
  const u32* at = sampling.coordinates(axis);
  if (sampling.lookup.is_by_index) {
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      texels[lane] = std::min(std::max(static_cast<s32>(at[lane]), -kFar), kFar);
  } else {
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      texels[lane] = static_cast<s32>(std::floor(coordinate_of(at[lane])));
  }
  for (u32 lane = 0; lane < kWarpSize; ++lane) texels[lane] += sampling.lookup.offsets[axis][lane];
}

// In 256ths of a texel. For filtering, 0 is the centre of the first texel and not its edge.
void scale(const Sampling& sampling, u32 axis, u32 extent, bool is_linear, Lanes<f64>& fine) {
  const u32* at = sampling.coordinates(axis);
  const Lanes<s32>& offsets = sampling.lookup.offsets[axis];
  if (sampling.lookup.is_by_index) {
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      fine[lane] = (static_cast<f64>(static_cast<s32>(at[lane])) + offsets[lane]) * kWholeWeight;
    return;
  }
  for (u32 lane = 0; lane < kWarpSize; ++lane) fine[lane] = coordinate_of(at[lane]);
  if (sampling.sampler.is_normalised) {
    // The coordinate becomes a fixed-point number before it is scaled.
    const auto steps =
        static_cast<f64>(u64{1} << std::max<u32>(21, std::bit_width(extent - 1) + 7));
    const f64 step = extent / steps;
    for (f64& texels : fine) texels = std::floor(texels * steps) * step;
  }
  const f64 half = is_linear ? 0.5 : 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane)
    fine[lane] = std::floor((fine[lane] + offsets[lane] - half) * kWholeWeight + half);
}

void find_positions(const Sampling& sampling, Pattern pattern, u32 axis, u32 extent,
                    Positions& positions) {
  const exec::Sampler& sampler = sampling.sampler;
  if (pattern == Pattern::kSingle && !sampler.is_normalised)
    return find_nearest(sampling, axis, positions.texels);
  const AddressMode mode = sampler.address_modes[axis];
  const bool is_linear = pattern == Pattern::kSquare ||
                         (pattern == Pattern::kWeighted && sampler.filter == exec::Filter::kLinear);
  Lanes<f64> fine;
  scale(sampling, axis, extent, is_linear, fine);

  const f64 length = f64{kWholeWeight} * extent;
  if (mode <= AddressMode::kMirror) {
    const f64 before = mode == AddressMode::kMirror ? length : 0;
    const f64 period = before + length;
    for (f64& position : fine) position -= std::floor((position + before) / period) * period;
  }
  // It is the position that is clamped, so the weights are too.
  const bool clamps =
      pattern == Pattern::kWeighted && mode == AddressMode::kClamp && !sampler.is_seamless;
  const f64 most = clamps ? length - kWholeWeight : f64{kWholeWeight} * kFar;
  const f64 least = clamps ? 0 : -most;
  const f64 kept = is_linear ? kWholeWeight : 0;
  for (f64& position : fine) position = position > least ? position : least;
  for (f64& position : fine) position = position < most ? position : most;
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const f64 texels = fine[lane] / kWholeWeight;
    const f64 whole = std::floor(texels);
    positions.texels[lane] = static_cast<s32>(whole);
    positions.fractions[lane] = static_cast<s32>((texels - whole) * kept);
  }
}

// Of the texels `step` further on. Where the image repeats, those are within one of the repetition.
void find_places(const Sampling& sampling, const Image& image, u32 axis, const Lanes<s32>& texels,
                 s32 step, Places& places) {
  const AddressMode mode = sampling.sampler.address_modes[axis];
  const u32 extent = extent_of(image, axis);
  const s32 mirrors = mode == AddressMode::kMirror ? -1 : 0;
  const auto last = static_cast<s32>(extent - 1);
  const s32 past_last = mode == AddressMode::kWrap ? 0 : last;
  Lanes<u32> indices;
  LaneMask outside = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const s32 index = texels[lane] + step;
    outside |= static_cast<u32>(index) >= extent ? kLaneBit[lane] : 0;
    indices[lane] = index < 0 ? ~index & mirrors : index > last ? past_last : index;
  }
  places.outside = outside;
  places.in_border = mode == AddressMode::kBorder ? outside : 0;
  if (axis == 2) {
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      indices[lane] = std::min(indices[lane] + sampling.layers[lane], image.slices() - 1);
  }
  const u64 pitch =
      std::array<u64, 3>{image.format.bytes(), image.row_pitch, image.slice_pitch}[axis];
  for (u32 lane = 0; lane < kWarpSize; ++lane) places.bytes[lane] = indices[lane] * pitch;
}

// The slices of a texture that has no depth.
void find_layers(const Sampling& sampling, const Image& image, Places& places) {
  places.outside = places.in_border = 0;
  const u32 last = image.slices() - 1;
  if (last == 0) return places.bytes.fill(0);
  Lanes<u32> slices = sampling.layers;
  if (sampling.is_cube()) {
    for (u32 lane = 0; lane < kWarpSize; ++lane) slices[lane] += sampling.faces[lane];
  }
  for (u32 lane = 0; lane < kWarpSize; ++lane)
    places.bytes[lane] = std::min(slices[lane], last) * image.slice_pitch;
}

// Each weight is rounded to eight bits: first along z, then x, then y.
void weigh(const Corners& corners, const Lanes<u32>& shares, Tap* square) {
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const u32 down = corners[1].fractions[lane];
    const u32 right = share_of(shares[lane], corners[0].fractions[lane]);
    const u32 top_left = share_of(shares[lane] - right, kWholeWeight - down);
    const u32 bottom_right = share_of(right, down);
    square[0].weights[lane] = top_left;
    square[1].weights[lane] = right - bottom_right;
    square[2].weights[lane] = shares[lane] - right - top_left;
    square[3].weights[lane] = bottom_right;
  }
}

// Only three texels meet at a corner of a cube, and they share the fourth one's weight.
[[gnu::noinline]] void share_out(Tap* square, u32 fourth, LaneMask lanes) {
  for (const u32 lane : SetBits(lanes)) {
    const u32 weight = std::exchange(square[fourth].weights[lane], 0);
    const u32 third = (weight + 1) / 3;
    square[fourth ^ 1].weights[lane] += third;
    square[fourth ^ 2].weights[lane] += third;
    square[fourth ^ 3].weights[lane] += weight - 2 * third;
  }
}

[[gnu::noinline]] void cross_edges(const Sampling& sampling, const Image& image,
                                   const Corners& corners, s32 index, LaneMask lanes, Tap& tap) {
  for (const u32 lane : SetBits(lanes)) {
    const CubeTexel texel = across_edge({sampling.faces[lane], corners[0].texels[lane] + index % 2,
                                         corners[1].texels[lane] + index / 2},
                                        image.width);
    const u64 slice = std::min(sampling.layers[lane] + texel.face, image.slices() - 1);
    tap.addresses[lane] = image.address + slice * image.slice_pitch + texel.y * image.row_pitch +
                          u64{image.format.bytes()} * texel.x;
  }
}

LaneMask lanes_with_weight(const Lanes<u32>& weights) {
  LaneMask lanes = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) lanes |= weights[lane] != 0 ? kLaneBit[lane] : 0;
  return lanes;
}

// The texels around a point in one level: the nearer and the further of each axis.
class Neighbourhood {
 public:
  Neighbourhood(const Sampling& sampling, const Selection& selection, const Image& image)
      : sampling_(sampling), selection_(selection), image_(image) {
    const s32 steps = selection.pattern == Pattern::kSingle ? 1 : 2;
    for (u32 axis = 0; axis < sampling.axes; ++axis) {
      find_positions(sampling, selection.pattern, axis, extent_of(image, axis), corners_[axis]);
      for (s32 step = 0; step < steps; ++step)
        find_places(sampling, image, axis, corners_[axis].texels, step, places_[axis][step]);
    }
    if (sampling.axes == 1) {
      corners_[1].fractions.fill(0);
      for (s32 step = 0; step < steps; ++step) places_[1][step] = {};
    }
    if (sampling.axes < 3) find_layers(sampling, image, places_[2][0]);
  }

  // Returns the end of the taps. `shares` is this level's part of each lane's result.
  Tap* append_taps(const Lanes<u32>& shares, Tap* taps) const {
    const u32 count = selection_.pattern == Pattern::kSingle ? 1 : 4;
    const bool is_weighted = selection_.pattern == Pattern::kWeighted;
    const u32 slices = is_weighted && sampling_.axes == 3 ? 2 : 1;
    for (u32 slice = 0; slice < slices; ++slice, taps += count) {
      if (is_weighted) weigh_slice(shares, slice, taps);
      for (u32 i = 0; i < count; ++i) {
        taps[i].lanes = is_weighted ? lanes_with_weight(taps[i].weights) : selection_.lanes;
        locate(slice, i, taps[i]);
      }
    }
    return taps;
  }

 private:
  void weigh_slice(const Lanes<u32>& of_level, u32 slice, Tap* square) const {
    Lanes<u32> shares = of_level;
    if (sampling_.axes == 3) {
      for (u32 lane = 0; lane < kWarpSize; ++lane) {
        const u32 behind = share_of(shares[lane], corners_[2].fractions[lane]);
        shares[lane] = slice == 0 ? shares[lane] - behind : behind;
      }
    }
    weigh(corners_, shares, square);
    for (u32 i = 0; i < 4 && sampling_.sampler.is_seamless; ++i)
      share_out(square, i, places_[0][i % 2].outside & places_[1][i / 2].outside);
  }

  void locate(u32 slice, u32 index, Tap& tap) const {
    const Places& x = places_[0][index % 2];
    const Places& y = places_[1][index / 2];
    const Places& z = places_[2][slice];
    tap.inside = tap.lanes & ~(x.in_border | y.in_border | z.in_border | sampling_.absent);
    if (tap.lanes == 0) return;
    const u64 start = image_.address;
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      tap.addresses[lane] = start + x.bytes[lane] + y.bytes[lane] + z.bytes[lane];
    if (sampling_.sampler.is_seamless && selection_.pattern != Pattern::kSingle) {
      cross_edges(sampling_, image_, corners_, static_cast<s32>(index),
                  tap.lanes & (x.outside | y.outside), tap);
    }
  }

  const Sampling& sampling_;
  const Selection& selection_;
  const Image& image_;
  Corners corners_;
  std::array<std::array<Places, 2>, 3> places_;
};

Tap* locate_levels(const Sampling& sampling, const Selection& selection, Tap* taps) {
  const bool blends = selection.fine_levels != nullptr;
  for (u32 next = 0; next < (blends ? 2 : 1); ++next) {
    Lanes<u32> shares;
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      const u32 of_next = blends ? selection.fine_levels[lane] % kWholeWeight : 0;
      shares[lane] = (next == 0 ? kWholeWeight - of_next : of_next) &
                     exec::ones_if_in<u32>(selection.lanes, lane);
    }
    const Image image = sampling.texture.image.level(selection.level + next);
    taps = Neighbourhood(sampling, selection, image).append_taps(shares, taps);
  }
  return taps;
}

}  // namespace

std::span<Tap> locate_taps(exec::Simd simd, const Sampling& sampling, const Selection& selection,
                           Tap* taps) {
  return {taps, exec::run_vectorised<locate_levels>(simd, sampling, selection, taps)};
}

}  // namespace warpsim::isa
