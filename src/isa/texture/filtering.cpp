#include "isa/texture/filtering.h"

#include <cmath>

#include "isa/float/formats.h"

namespace warpsim::isa {
namespace {

using exec::ChannelKind;

// What an H100 makes of each sRGB value, in units of 2^-14. It is not quite the curve, rounded.
constexpr std::array<u16, 256> kSrgb{
    0,     5,     10,    15,    20,    25,    30,    35,    40,    45,    50,    55,    60,
    66,    72,    78,    85,    92,    99,    107,   115,   123,   131,   140,   150,   159,
    169,   180,   190,   201,   213,   224,   236,   250,   262,   276,   290,   304,   318,
    332,   348,   364,   380,   396,   412,   430,   448,   466,   484,   504,   524,   544,
    564,   584,   604,   624,   648,   672,   692,   716,   740,   764,   788,   816,   840,
    864,   896,   920,   944,   976,   1000,  1032,  1064,  1088,  1120,  1152,  1184,  1216,
    1248,  1280,  1312,  1352,  1384,  1416,  1456,  1488,  1528,  1560,  1600,  1640,  1672,
    1712,  1752,  1792,  1832,  1872,  1920,  1952,  2000,  2048,  2080,  2128,  2176,  2224,
    2272,  2320,  2368,  2416,  2464,  2512,  2560,  2608,  2656,  2704,  2752,  2816,  2864,
    2912,  2976,  3024,  3072,  3136,  3184,  3248,  3296,  3360,  3424,  3472,  3536,  3600,
    3664,  3712,  3776,  3840,  3904,  3968,  4032,  4096,  4160,  4224,  4288,  4352,  4416,
    4512,  4576,  4640,  4704,  4768,  4864,  4928,  4992,  5056,  5152,  5216,  5280,  5376,
    5440,  5536,  5600,  5696,  5760,  5824,  5920,  6016,  6080,  6176,  6240,  6336,  6400,
    6496,  6592,  6688,  6752,  6848,  6944,  7008,  7104,  7200,  7296,  7392,  7488,  7584,
    7680,  7744,  7872,  7936,  8064,  8128,  8256,  8320,  8448,  8512,  8640,  8768,  8832,
    8960,  9024,  9152,  9280,  9344,  9472,  9600,  9664,  9792,  9920,  9984,  10112, 10240,
    10304, 10432, 10560, 10688, 10816, 10880, 11008, 11136, 11264, 11392, 11456, 11584, 11712,
    11840, 11968, 12096, 12224, 12352, 12480, 12608, 12736, 12864, 12992, 13120, 13248, 13376,
    13504, 13632, 13760, 13888, 14016, 14144, 14272, 14400, 14528, 14656, 14848, 14976, 15104,
    15232, 15360, 15488, 15616, 15744, 16000, 16128, 16256, 16384};

// The last of two or four channels is opacity.
bool is_srgb(const exec::Descriptor& texture, u32 channel) {
  return texture.is_srgb && channel < (texture.image.format.bits[2] != 0 ? 3 : 1);
}

// Its bits, with the sign extended where the format has one.
void extract(const exec::TexelFormat& format, u32 channel, const Tap& tap, Lanes<s32>& values) {
  u32 start = 0;
  for (u32 i = 0; i < channel; ++i) start += format.bits[i];
  const Lanes<u32>& words = tap.words[start / 32];
  const u32 mask = ones(format.bits[channel]);
  const u32 sign = has_sign(format) ? mask - mask / 2 : 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane)
    values[lane] = static_cast<s32>(((words[lane] >> start % 32 & mask) ^ sign) - sign);
}

// As the bits of floats, unless the format is of integers.
void read_channel(const exec::Descriptor& texture, u32 channel, const Tap& tap,
                  Lanes<u32>& values) {
  const exec::TexelFormat& format = texture.image.format;
  const u32 bits = format.bits[channel];
  Lanes<s32> stored;
  extract(format, channel, tap, stored);
  const auto convert = [&](auto function) {
    for (u32 lane = 0; lane < kWarpSize; ++lane) values[lane] = to_stored(function(stored[lane]));
  };
  if (format.is_integer() || bits == 32) return convert([](s32 value) { return value; });
  if (is_srgb(texture, channel))
    return convert([](s32 value) { return static_cast<f32>(kSrgb[value & 0xFF]) * 0x1p-14F; });
  if (format.kind == ChannelKind::kFloat) return convert(half_to_float);
  const auto whole = static_cast<f32>(ones(has_sign(format) ? bits - 1 : bits));
  convert([whole](s32 value) { return std::max(static_cast<f32>(value) / whole, -1.0F); });
}

// Normalised integers are filtered to 16 bits.
void filter_integers(const exec::TexelFormat& format, u32 channel, std::span<const Tap> taps,
                     Lanes<u32>& results) {
  Lanes<u32> sums{};
  for (const Tap& tap : taps) {
    if (tap.lanes == 0) continue;
    Lanes<s32> values;
    extract(format, channel, tap, values);
    for (u32 lane = 0; lane < kWarpSize; ++lane) sums[lane] += values[lane] * tap.weights[lane];
  }
  constexpr s32 kHalfWeight = kWholeWeight / 2;
  const u32 bits = format.bits[channel];
  if (format.kind == ChannelKind::kUnsignedNormal) {
    const f64 whole = ones(bits);
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      const auto wide = static_cast<s32>(static_cast<s32>(sums[lane]) * f64{0xFFFF} / whole);
      results[lane] = to_stored(static_cast<f32>((wide + kHalfWeight) >> 8) / 0xFFFF);
    }
    return;
  }
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const auto sum = static_cast<s32>(sums[lane]);
    const s32 wide =
        bits == 8 ? sum + ((sum + (sum >> 12 << 4) + 64) >> 7) : (sum + kHalfWeight) >> 8;
    results[lane] = to_stored(std::max(static_cast<f32>(wide) / 0x7FFF, -1.0F));
  }
}

// The last of some number of bits, in a number of some size and format.
class LastPlace {
 public:
  LastPlace(f64 size, const Format& format, u32 bits) {
    constexpr u64 kExponent = u64{0x7FF} << 52;
    const f64 least_normal = std::bit_cast<f64>(static_cast<u64>(1024 - format.bias()) << 52);
    bits_ = (std::bit_cast<u64>(std::max(std::abs(size), least_normal)) & kExponent) -
            (u64{bits - 1} << 52);
  }

  [[nodiscard]] f64 value() const { return std::bit_cast<f64>(bits_); }
  [[nodiscard]] f64 inverse() const { return std::bit_cast<f64>((u64{2046} << 52) - bits_); }

 private:
  u64 bits_;
};

template <class T>
T flushed(T value) {
  return std::abs(value) < T{0x1p-126} ? std::copysign(T{0}, value) : value;
}

// With ties away from zero. Unlike std::round, it vectorises.
f64 rounded(f64 value) { return std::trunc(value + std::copysign(0.5 - 0x1p-54, value)); }

// Floats are aligned to the largest of their four, which cuts off the low bits of the others.
void add_square(const exec::Descriptor& texture, u32 channel, const Format& format,
                std::span<const Tap, 4> square, Lanes<f64>& sums) {
  const u32 kept = is_srgb(texture, channel) ? 8 : format.fraction_bits + 5;
  std::array<Lanes<f32>, 4> values;
  Lanes<f32> largest{};
  for (u32 i = 0; i < 4; ++i) {
    if (square[i].lanes == 0) continue;
    Lanes<u32> stored;
    read_channel(texture, channel, square[i], stored);
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      const f32 value = flushed(from_stored<f32>(stored[lane]));
      values[i][lane] = square[i].weights[lane] == 0 ? -0.0F : value;
      largest[lane] = std::max(largest[lane], std::abs(values[i][lane]));
    }
  }
  Lanes<f64> units;
  Lanes<f64> inverses;
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const LastPlace place(largest[lane], format, kept);
    units[lane] = place.value();
    inverses[lane] = place.inverse();
  }
  for (u32 i = 0; i < 4; ++i) {
    if (square[i].lanes == 0) continue;
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      sums[lane] += std::trunc(values[i][lane] * inverses[lane]) * units[lane] *
                    static_cast<s32>(square[i].weights[lane]);
    }
  }
}

// The sum is rounded to the texels' own precision.
void filter_floats(const exec::Descriptor& texture, u32 channel, std::span<const Tap> taps,
                   Lanes<u32>& results) {
  const bool is_single = texture.image.format.bits[channel] == 32;
  const Format format = is_single ? kSingle : kHalf;
  Lanes<f64> sums;
  sums.fill(-0.0);
  for (; !taps.empty(); taps = taps.subspan(4))
    add_square(texture, channel, format, taps.first<4>(), sums);
  const u32 nan = is_single ? kSingle.nan() : 0x7FFF'E000;
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const f64 mean = sums[lane] / kWholeWeight;
    const LastPlace place(mean, format, format.fraction_bits + 1);
    const auto result = static_cast<f32>(flushed(rounded(mean * place.inverse()) * place.value()));
    results[lane] = std::isnan(result) ? nan : to_stored(result);
  }
}

void find_component(const exec::Descriptor& texture, u32 index, std::span<const Tap> taps,
                    Lanes<u32>& values) {
  const exec::TexelFormat& format = texture.image.format;
  const exec::Component component = texture.components[index];
  const auto channel = static_cast<u32>(component);
  if (component == exec::Component::kOne)
    return values.fill(format.is_integer() ? 1 : to_stored(1.0F));
  if (component == exec::Component::kZero || format.bits[channel] == 0) return values.fill(0);
  if (taps.size() == 1) return read_channel(texture, channel, taps[0], values);
  if (format.kind == ChannelKind::kFloat || is_srgb(texture, channel))
    return filter_floats(texture, channel, taps, values);
  filter_integers(format, channel, taps, values);
}

}  // namespace

void encode_border(const exec::Descriptor& texture, Texel colour, std::byte* to) {
  exec::TexelFormat format = texture.image.format;
  for (u32 i = 0; i < 4; ++i) {
    // An integer is cut off, not saturated.
    if (format.is_integer() && format.bits[i] != 0) colour[i] &= ones(format.bits[i]);
    if (!is_srgb(texture, i)) continue;
    const f32 light = from_stored<f32>(colour[i]);
    colour[i] = to_stored(light <= 0.0031308F ? 12.92F * light
                                              : 1.055F * std::pow(light, 1 / 2.4F) - 0.055F);
  }
  if (format.is_integer()) format.kind = ChannelKind::kUnsigned;
  encode_texel(format, colour, to);
}

void component_of(exec::Simd simd, const exec::Descriptor& texture, u32 index,
                  std::span<const Tap> taps, Lanes<u32>& values) {
  exec::run_vectorised<find_component>(simd, texture, index, taps, values);
}

}  // namespace warpsim::isa
