#include "platform/formats.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/narrow_floats.h"
#include "platform/call.h"

namespace warpsim::opencl {
namespace {

using exec::ChannelKind;
using enum exec::Component;

struct ChannelOrder {
  cl_channel_order name;
  u32 channels;
  std::array<exec::Component, 4> components;  // where red, green, blue and alpha come from
};

constexpr ChannelOrder kOrders[] = {
    {CL_R, 1, {kFirst, kZero, kZero, kOne}},
    {CL_A, 1, {kZero, kZero, kZero, kFirst}},
    {CL_RG, 2, {kFirst, kSecond, kZero, kOne}},
    {CL_RA, 2, {kFirst, kZero, kZero, kSecond}},
    {CL_RGBA, 4, {kFirst, kSecond, kThird, kFourth}},
    {CL_BGRA, 4, {kThird, kSecond, kFirst, kFourth}},
    {CL_ARGB, 4, {kSecond, kThird, kFourth, kFirst}},
    {CL_INTENSITY, 1, {kFirst, kFirst, kFirst, kFirst}},
    {CL_LUMINANCE, 1, {kFirst, kFirst, kFirst, kOne}},
};

struct ChannelType {
  cl_channel_type name;
  ChannelKind kind;
  u8 bits;
};

constexpr ChannelType kTypes[] = {
    {CL_FLOAT, ChannelKind::kFloat, 32},
    {CL_HALF_FLOAT, ChannelKind::kFloat, 16},
    {CL_UNORM_INT8, ChannelKind::kUnsignedNormal, 8},
    {CL_UNORM_INT16, ChannelKind::kUnsignedNormal, 16},
    {CL_SNORM_INT8, ChannelKind::kSignedNormal, 8},
    {CL_SNORM_INT16, ChannelKind::kSignedNormal, 16},
    {CL_SIGNED_INT8, ChannelKind::kSigned, 8},
    {CL_SIGNED_INT16, ChannelKind::kSigned, 16},
    {CL_SIGNED_INT32, ChannelKind::kSigned, 32},
    {CL_UNSIGNED_INT8, ChannelKind::kUnsigned, 8},
    {CL_UNSIGNED_INT16, ChannelKind::kUnsigned, 16},
    {CL_UNSIGNED_INT32, ChannelKind::kUnsigned, 32},
};

bool go_together(const ChannelOrder& order, const ChannelType& type) {
  if (order.name == CL_BGRA || order.name == CL_ARGB) return type.bits == 8;
  return (order.name != CL_INTENSITY && order.name != CL_LUMINANCE) ||
         type.kind > ChannelKind::kSigned;
}

u32 encoded(ChannelKind kind, u32 bits, u32 value) {
  const f32 real = std::isnan(std::bit_cast<f32>(value)) ? 0 : std::bit_cast<f32>(value);
  const s64 half_range = s64{1} << (bits - 1);
  switch (kind) {
    case ChannelKind::kUnsigned:
      return std::min<s64>(value, 2 * half_range - 1);
    case ChannelKind::kSigned:
      return std::clamp<s64>(static_cast<s32>(value), -half_range, half_range - 1);
    case ChannelKind::kUnsignedNormal:
      return std::lrint(std::clamp(real, 0.0F, 1.0F) * static_cast<f32>(2 * half_range - 1));
    case ChannelKind::kSignedNormal:
      return std::lrint(std::clamp(real, -1.0F, 1.0F) * static_cast<f32>(half_range - 1));
    default:
      return bits == 16 ? float_to_half(std::bit_cast<f32>(value)) : value;
  }
}

}  // namespace

std::vector<cl_image_format> supported_formats() {
  std::vector<cl_image_format> formats;
  for (const ChannelOrder& order : kOrders) {
    for (const ChannelType& type : kTypes) {
      if (go_together(order, type)) formats.push_back({order.name, type.name});
    }
  }
  return formats;
}

exec::Descriptor descriptor_of(const cl_image_format* format) {
  require(format != nullptr, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  const auto [order_name, type_name] = *format;
  require(order_name >= CL_R && order_name <= CL_ABGR && type_name >= CL_SNORM_INT8 &&
              type_name <= CL_UNORM_INT_101010_2,
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  const auto* order = std::ranges::find(kOrders, order_name, &ChannelOrder::name);
  const auto* type = std::ranges::find(kTypes, type_name, &ChannelType::name);
  require(order != std::end(kOrders) && type != std::end(kTypes), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  require(go_together(*order, *type), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  exec::Descriptor descriptor{.kind = exec::Descriptor::Kind::kTexture,
                              .components = order->components,
                              .channel_order = order_name,
                              .channel_data_type = type_name};
  descriptor.image.format.kind = type->kind;
  std::fill_n(descriptor.image.format.bits.begin(), order->channels, type->bits);
  return descriptor;
}

std::vector<std::byte> texel_of(const exec::Descriptor& descriptor, const void* colour) {
  const exec::TexelFormat& format = descriptor.image.format;
  const u32 channel_bytes = format.bits[0] / 8;
  std::array<u32, 4> values{};
  std::memcpy(values.data(), colour, sizeof values);
  std::vector<std::byte> texel(format.bytes());
  // Red goes last, since it is what a channel for several components holds.
  for (u32 index = 4; index-- != 0;) {
    if (descriptor.components[index] > kFourth) continue;
    const u32 bits = encoded(format.kind, format.bits[0], values[index]);
    const auto channel = static_cast<u32>(descriptor.components[index]);
    std::memcpy(&texel[channel * channel_bytes], &bits, channel_bytes);
  }
  return texel;
}

}  // namespace warpsim::opencl
