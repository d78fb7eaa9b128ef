#include "isa/texture/texels.h"

#include <cmath>
#include <cstring>

#include "exec/grid.h"
#include "exec/survey.h"
#include "isa/float/formats.h"

namespace warpsim::isa {
namespace {

using exec::ChannelKind;
using exec::Descriptor;

// The hardware keeps four more bits than the result has, and rounds a tie towards zero.
s32 normalised(f32 value, f32 least, u32 bits) {
  if (std::isnan(value)) return 0;
  const f64 size = std::abs(std::clamp(value, least, 1.0F));
  const auto fixed = static_cast<s64>(std::ldexp(size, static_cast<int>(bits) + 4));
  const auto rounded = static_cast<s32>((fixed - (fixed >> bits) + 7) >> 4);
  return value < 0 ? -rounded : rounded;
}

u32 encode_channel(ChannelKind kind, u32 bits, u32 value) {
  constexpr u32 kHalfNan = 0x7E00;
  const auto real = from_stored<f32>(value);
  const s32 most_signed = static_cast<s32>(ones(bits - 1));
  switch (kind) {
    case ChannelKind::kUnsigned:
      return std::min(value, ones(bits));
    case ChannelKind::kSigned:
      return std::clamp(static_cast<s32>(value), -most_signed - 1, most_signed);
    case ChannelKind::kUnsignedNormal:
      return normalised(real, 0, bits);
    case ChannelKind::kSignedNormal:
      return normalised(real, -1, bits - 1);
    default:
      if (bits == 32) return value;
      return std::isnan(real) ? kHalfNan : kHalf.encode(real, exec::Rounding::kZero);
  }
}

// A kernel's stray store may have reached it.
bool is_sound(const Descriptor& descriptor) {
  const exec::Image& image = descriptor.image;
  return std::has_single_bit(image.format.bytes()) && image.format.bytes() <= 16 &&
         std::ranges::max(image.format.bits) <= 32 && descriptor.levels - 1 < 32 &&
         std::max({image.width - 1, image.height - 1, image.depth - 1}) < kLargestExtent &&
         std::ranges::max(descriptor.components) <= exec::Component::kOne;
}

}  // namespace

void encode_texel(const exec::TexelFormat& format, const Texel& texel, std::byte* to) {
  u128 packed = 0;
  for (u32 i = 0, shift = 0; i < 4 && format.bits[i] != 0; shift += format.bits[i++]) {
    const u32 bits = format.bits[i];
    packed |= u128{encode_channel(format.kind, bits, texel[i]) & ones(bits)} << shift;
  }
  std::memcpy(to, &packed, format.bytes());
}

const Descriptor* find_descriptor(const Context& context, u64 handle) {
  if (handle % alignof(Descriptor) != 0 || context.pages->translate_page(handle) == 0 ||
      context.pages->translate_page(handle + sizeof(Descriptor) - 1) == 0)
    return nullptr;
  // A descriptor starts at a multiple of 256 bytes, and so lies in one chunk.
  static_assert(sizeof(Descriptor) <= 256);
  if (exec::Survey* survey = context.grid->survey)
    survey->footprint.note(handle / 256 * 256, sizeof(Descriptor), false, {});
  const auto* found = reinterpret_cast<const Descriptor*>(exec::host_pointer(handle));
  return found->kind >= Descriptor::Kind::kTexture && found->kind <= Descriptor::Kind::kSurface
             ? found
             : nullptr;
}

const Descriptor* find_image(const Context& context, u64 handle) {
  const Descriptor* found = find_descriptor(context, handle);
  return found != nullptr && is_sound(*found) ? found : nullptr;
}

const Descriptor& descriptor_of(const Context& context, const MicroOp& op, u32 lane, u64 handle) {
  const Descriptor* found = find_image(context, handle);
  if (found == nullptr) {
    context.fault(Status::kIllegalAddress, op, lane,
                  fmt::format("{:#x} is no texture or surface, or has no memory bound", handle));
  }
  return *found;
}

exec::Sampler sampler_of(const Context& context, const MicroOp& op, u32 lane, u64 handle) {
  if ((handle & exec::kLiteralSampler) != 0) {
    const auto mode = static_cast<exec::AddressMode>(handle >> 2 & 7);
    return {.is_normalised = (handle & 1) != 0,
            .filter = static_cast<exec::Filter>(handle >> 1 & 1),
            .address_modes = {mode, mode, mode}};
  }
  const Descriptor* found = find_descriptor(context, handle);
  if (found == nullptr)
    context.fault(Status::kIllegalAddress, op, lane, fmt::format("{:#x} is not a sampler", handle));
  return found->sampler;
}

}  // namespace warpsim::isa
