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

f32 fraction_of(u32 stored, u32 bits) {
  return static_cast<f32>(static_cast<s32>(stored)) / static_cast<f32>(ones(bits));
}

f32 value_of(const exec::Descriptor& texture, u32 channel, u32 stored) {
  const u32 bits = texture.image.format.bits[channel];
  if (is_srgb(texture, channel)) return static_cast<f32>(kSrgb[stored & 0xFF]) * 0x1p-14F;
  switch (texture.image.format.kind) {
    case ChannelKind::kUnsignedNormal:
      return fraction_of(stored, bits);
    case ChannelKind::kSignedNormal:
      return std::max(fraction_of(stored, bits - 1), -1.0F);
    default:
      return bits == 32 ? from_stored<f32>(stored) : half_to_float(stored);
  }
}

// Normalised integers are filtered to 16 bits.
f32 filter_integers(const exec::TexelFormat& format, u32 channel, std::span<const Tap> taps) {
  s64 sum = 0;
  for (const Tap& tap : taps) sum += s64{static_cast<s32>(tap.texel[channel])} * tap.weight;
  const u32 bits = format.bits[channel];
  if (format.kind == ChannelKind::kUnsignedNormal)
    return static_cast<f32>((sum * 0xFFFF / ones(bits) + kWholeWeight / 2) >> 8) / 0xFFFF;
  const s64 wide =
      bits == 8 ? sum + ((sum + (sum >> 12 << 4) + 64) >> 7) : (sum + kWholeWeight / 2) >> 8;
  return std::max(static_cast<f32>(wide) / 0x7FFF, -1.0F);
}

// The value of the last of `bits` bits, in a number of this size and format.
f64 last_place(f64 size, const Format& format, s32 bits) {
  const s32 exponent = static_cast<s32>(std::bit_cast<u64>(size) >> 52 & 0x7FF) - 1023;
  const s64 place = std::max(exponent, 1 - format.bias()) + 1 - bits;
  return std::bit_cast<f64>((place + 1023) << 52);
}

// Floats are aligned to the largest of their four, which cuts off the low bits of the others. The
// sum is rounded to the texels' own precision, with ties away from zero.
f32 filter_floats(const exec::Descriptor& texture, u32 channel, std::span<const Tap> taps) {
  const Format& format = texture.image.format.bits[channel] == 32 ? kSingle : kHalf;
  const auto precision = static_cast<s32>(format.fraction_bits + 1);
  const s32 kept = is_srgb(texture, channel) ? 8 : precision + 4;
  const auto flushed = [](f64 value) { return std::abs(value) < 0x1p-126 ? value * 0 : value; };
  f64 sum = -0.0;
  for (; !taps.empty(); taps = taps.subspan(4)) {
    std::array<f64, 4> values{};
    f64 largest = 0;
    for (u32 i = 0; i < 4; ++i) {
      values[i] =
          taps[i].weight == 0 ? -0.0 : flushed(value_of(texture, channel, taps[i].texel[channel]));
      largest = std::max(largest, std::abs(values[i]));
    }
    const f64 unit = last_place(largest, format, kept);
    for (u32 i = 0; i < 4; ++i) sum += std::trunc(values[i] / unit) * unit * taps[i].weight;
  }
  if (std::isnan(sum))
    return from_stored<f32>(format.nan() == kHalf.nan() ? 0x7FFF'E000 : kSingle.nan());
  sum /= kWholeWeight;
  const f64 unit = last_place(sum, format, precision);
  return static_cast<f32>(flushed(std::round(sum / unit) * unit));
}

}  // namespace

Texel as_stored(const exec::Descriptor& texture, Texel colour) {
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
  std::array<std::byte, 16> bytes;
  encode_texel(format, colour, bytes.data());
  return unpack_texel(texture.image.format, bytes.data());
}

Texel unfiltered(const exec::Descriptor& texture, const Texel& stored) {
  const exec::TexelFormat& format = texture.image.format;
  if (format.is_integer() || format.bits[0] == 32) return stored;
  Texel result{};
  for (u32 i = 0; i < 4 && format.bits[i] != 0; ++i)
    result[i] = to_stored(value_of(texture, i, stored[i]));
  return result;
}

void convert_unfiltered(const exec::Descriptor& texture, u32 channel, Lanes<u32>& values) {
  const exec::TexelFormat& format = texture.image.format;
  if (format.is_integer() || format.bits[0] == 32 || format.bits[channel] == 0) return;
  // The usual image has a loop of its own, which vectorises.
  if (format.kind == ChannelKind::kUnsignedNormal && !texture.is_srgb) {
    const u32 bits = format.bits[channel];
    for (u32& value : values) value = to_stored(fraction_of(value, bits));
    return;
  }
  for (u32& value : values) value = to_stored(value_of(texture, channel, value));
}

Texel filtered(const exec::Descriptor& texture, std::span<const Tap> taps) {
  const exec::TexelFormat& format = texture.image.format;
  Texel result{};
  for (u32 i = 0; i < 4 && format.bits[i] != 0; ++i) {
    result[i] = to_stored(format.kind == ChannelKind::kFloat || is_srgb(texture, i)
                              ? filter_floats(texture, i, taps)
                              : filter_integers(format, i, taps));
  }
  return result;
}

}  // namespace warpsim::isa
