// Surface loads, stores and reductions. The operands are in the shape that ptx/textures.h gives
// them.
#include <cstring>

#include "exec/grid.h"
#include "isa/memory/updates.h"
#include "isa/texture/texels.h"

namespace warpsim::isa {
namespace {

using exec::Descriptor;
using exec::Intent;

enum class Bounds : u8 { kTrap, kClamp, kZero };
enum class Reduction : u8 { kAdd, kMin, kMax, kAnd, kOr };

// It is the micro-op's mode.
struct Access {
  Geometry geometry : 4;
  Bounds bounds : 4;
  Reduction reduction : 4;
  u8 is_signed : 2;
  u8 counts_texels : 2;  // .p: x is not in bytes
  u8 element_bytes;
  u8 elements;
};

constexpr u32 kValues = 5;  // the first of them, among the sources

// Where each lane goes. Those out of bounds are not among `lanes`.
struct Targets {
  Lanes<u64> addresses;
  std::array<const Descriptor*, kWarpSize> surfaces{};
  LaneMask lanes = 0;
};

[[noreturn, gnu::noinline]] void reject_misaligned(const Context& context, const MicroOp& op,
                                                   u32 lane, u32 size, s32 byte) {
  context.fault(Status::kMisalignedAddress, op, lane,
                fmt::format("access of {} bytes at byte {} of a surface's row", size, byte));
}

[[noreturn, gnu::noinline]] void reject_outside(const Context& context, const MicroOp& op, u32 lane,
                                                std::array<s64, 3> at, std::array<u32, 3> ends) {
  context.fault(Status::kIllegalAddress, op, lane,
                fmt::format("access at ({}, {}, {}), outside a surface of {} x {} x {}", at[0],
                            at[1], at[2], ends[0], ends[1], ends[2]));
}

// For lanes with one surface. `size` is that of an access, a power of two.
void locate_in(Context& context, const MicroOp& op, const exec::Image& image, u32 size,
               LaneMask lanes, Targets& targets) {
  static constexpr Lanes<s32> kZeros{};
  const auto access = std::bit_cast<Access>(op.mode);
  std::array<const s32*, 3> at{kZeros.data(), kZeros.data(), kZeros.data()};
  u32 next = 1;
  const bool has_layers = is_layered(access.geometry);
  if (has_layers) at[2] = context.lanes<s32>(op.source(next++));
  for (u32 axis = 0; axis < axes_of(access.geometry); ++axis)
    at[axis] = context.lanes<s32>(op.source(next++));

  const u32 shift = access.counts_texels != 0 ? 0 : std::countr_zero(size);
  const std::array<u32, 3> ends{
      static_cast<u32>(std::min<u64>(u64{image.width} * image.format.bytes() / size, 1U << 31)),
      image.height, image.slices()};
  const std::array<u64, 3> pitches{size, image.row_pitch, image.slice_pitch};
  Lanes<u64> addresses;
  addresses.fill(image.address);
  LaneMask misaligned = 0;
  LaneMask outside = 0;
  for (u32 axis = 0; axis < 3; ++axis) {
    if (at[axis] == kZeros.data()) continue;
    const u32 dropped = axis == 0 ? shift : 0;
    const u32 last = std::max(ends[axis], 1U) - 1;
    // A layer has no sign.
    const u32 if_negative = axis == 2 && has_layers ? last : 0;
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      const s32 index = at[axis][lane] >> dropped;
      misaligned |= (at[axis][lane] & ones(dropped)) != 0 ? kLaneBit[lane] : 0;
      outside |= static_cast<u32>(index) >= ends[axis] ? kLaneBit[lane] : 0;
      addresses[lane] += (index < 0 ? if_negative : std::min<u32>(index, last)) * pitches[axis];
    }
  }
  const LaneMask faulting = (misaligned | (access.bounds == Bounds::kTrap ? outside : 0)) & lanes;
  if (faulting != 0) {
    const u32 lane = std::countr_zero(faulting);
    if ((misaligned & kLaneBit[lane]) != 0) reject_misaligned(context, op, lane, size, at[0][lane]);
    reject_outside(context, op, lane,
                   {at[0][lane] >> shift, at[1][lane],
                    has_layers ? s64{static_cast<u32>(at[2][lane])} : at[2][lane]},
                   ends);
  }
  exec::blend(targets.addresses.data(), addresses.data(), lanes);
  targets.lanes |= access.bounds == Bounds::kZero ? lanes & ~outside : lanes;
}

// `bytes` is 0 for an access of one texel.
void locate_all(Context& context, const MicroOp& op, LaneMask mask, u32 bytes, Targets& targets) {
  exec::load_addresses(context, op, targets.addresses);
  while (mask != 0) {
    const u32 first = std::countr_zero(mask);
    const LaneMask lanes = lanes_like_first(targets.addresses.data(), mask);
    const Descriptor& surface = descriptor_of(context, op, first, targets.addresses[first]);
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      targets.surfaces[lane] = (lanes & kLaneBit[lane]) != 0 ? &surface : targets.surfaces[lane];
    locate_in(context, op, surface.image, bytes != 0 ? bytes : surface.image.format.bytes(), lanes,
              targets);
    mask &= ~lanes;
  }
}

void locate(Context& context, const MicroOp& op, LaneMask mask, u32 bytes, Targets& targets) {
  exec::run_vectorised<locate_all>(context.grid->kernel().simd, context, op, mask, bytes, targets);
}

// Returns false if the micro-op must run again later.
bool resolve(Context& context, const MicroOp& op, u32 bytes, Intent intent, LaneMask lanes,
             Lanes<u64>& addresses) {
  return lanes == 0 ||
         !exec::resolve(context, op, {Space::kGlobal, bytes, intent}, lanes, addresses).must_retry;
}

void load(Context& context, const MicroOp& op, LaneMask mask) {
  const auto access = std::bit_cast<Access>(op.mode);
  const u32 bytes = access.element_bytes * access.elements;
  Targets targets;
  locate(context, op, mask, bytes, targets);
  if (!resolve(context, op, bytes, Intent::kRead, targets.lanes, targets.addresses)) return;
  if (context.trace != nullptr) context.trace->records.back().passes += kPassesByIndex;
  with_constant_size(access.element_bytes, [&](auto size) {
    using Register = std::conditional_t<size == 8, u64, u32>;
    for (u32 i = 0; i < access.elements; ++i) {
      Lanes<Register> values{};
      for (const u32 lane : SetBits(targets.lanes))
        std::memcpy(&values[lane], exec::host_pointer(targets.addresses[lane] + u64{i} * size),
                    size);
      write_lanes<Register>(context, op.result(i), mask, [&](u32 lane) { return values[lane]; });
    }
  });
}

void store(Context& context, const MicroOp& op, LaneMask mask) {
  const auto access = std::bit_cast<Access>(op.mode);
  const u32 bytes = access.element_bytes * access.elements;
  Targets targets;
  locate(context, op, mask, bytes, targets);
  if (!resolve(context, op, bytes, Intent::kWrite, targets.lanes, targets.addresses)) return;
  std::array<Lanes<u64>, 4> values;
  for (u32 i = 0; i < access.elements; ++i)
    read_widened(context, op.source(kValues + i), values[i]);
  with_constant_size(access.element_bytes, [&](auto size) {
    for (const u32 lane : SetBits(targets.lanes)) {
      for (u32 i = 0; i < access.elements; ++i)
        std::memcpy(exec::host_pointer(targets.addresses[lane] + u64{i} * size), &values[i][lane],
                    size);
    }
  });
}

// The lanes whose surface has the format of the first one's. Lanes may name different surfaces.
LaneMask alike(const Targets& targets, LaneMask lanes) {
  const exec::TexelFormat& first = targets.surfaces[std::countr_zero(lanes)]->image.format;
  LaneMask same = 0;
  for (const u32 lane : SetBits(lanes)) {
    const exec::TexelFormat& format = targets.surfaces[lane]->image.format;
    if (format.kind == first.kind && format.bits == first.bits) same |= kLaneBit[lane];
  }
  return same;
}

void store_formatted(Context& context, const MicroOp& op, LaneMask mask) {
  Targets targets;
  locate(context, op, mask, 0, targets);
  if (exec::must_settle(context)) return;
  for (LaneMask rest = targets.lanes; rest != 0;) {
    const LaneMask lanes = alike(targets, rest);
    const exec::TexelFormat format = targets.surfaces[std::countr_zero(lanes)]->image.format;
    resolve(context, op, format.bytes(), Intent::kWrite, lanes, targets.addresses);
    for (const u32 lane : SetBits(lanes)) {
      Texel texel{};
      for (u32 i = kValues; i < op.source_count; ++i)
        texel[i - kValues] = Reader<u32>(context, op, i)[lane];
      encode_texel(format, texel, exec::host_pointer(targets.addresses[lane]));
    }
    rest &= ~lanes;
  }
}

// The "comparand" is the Reduction, and above it whether the values are signed.
template <class T>
struct Reduce {
  T operator()(T old, T value, T how) const {
    const T sign = (how >> 8) << (8 * sizeof(T) - 1);
    const bool is_less = (value ^ sign) < (old ^ sign);
    return std::array<T, 5>{old + value, is_less ? value : old, is_less ? old : value, old & value,
                            old | value}[how & 0xFF];
  }
};

void reduce(Context& context, const MicroOp& op, LaneMask mask) {
  const auto access = std::bit_cast<Access>(op.mode);
  Targets targets;
  locate(context, op, mask, access.element_bytes, targets);
  if (targets.lanes == 0) return;
  resolve(context, op, access.element_bytes, Intent::kUpdate, targets.lanes, targets.addresses);
  exec::OrderedUpdate update{.addresses = targets.addresses, .lanes = targets.lanes};
  read_widened(context, op.source(kValues), update.operands);
  for (const u32 lane : SetBits(targets.lanes)) {
    const bool is_signed = access.counts_texels != 0 ? targets.surfaces[lane]->image.format.kind ==
                                                           exec::ChannelKind::kSigned
                                                     : access.is_signed != 0;
    update.comparands[lane] = static_cast<u32>(access.reduction) | (is_signed ? 0x100 : 0);
  }
  update.apply =
      access.element_bytes == 8 ? apply_update<u64, Reduce<u64>> : apply_update<u32, Reduce<u32>>;
  submit_update(context, update);
}

std::optional<Semantics> bind(const Modifiers& modifiers, exec::Handler handler) {
  const std::string_view type = modifiers.types()[0];
  const Access access{
      .geometry = geometry_of(modifiers),
      .bounds = static_cast<Bounds>(modifiers.choice({"trap", "clamp", "zero"}) % 3),
      .reduction = static_cast<Reduction>(modifiers.choice({"add", "min", "max", "and", "or"}) % 5),
      .is_signed = static_cast<u8>(type[0] == 's'),
      .counts_texels = static_cast<u8>(modifiers.has("p")),
      .element_bytes = static_cast<u8>(type.ends_with("64") ? 8
                                       : type == "b16"      ? 2
                                       : type == "b8"       ? 1
                                                            : 4),
      .elements = static_cast<u8>(modifiers.has("v4")   ? 4
                                  : modifiers.has("v2") ? 2
                                                        : 1)};
  if (access.element_bytes * access.elements > 16) return std::nullopt;

  Semantics semantics{.handlers = exec::scalar(handler),
                      .slots = {source(Type::kWide)},
                      .cost = Unit::kStore,
                      .mode = std::bit_cast<u32>(access),
                      .effect = Effect::kWrites,
                      .space = Space::kGlobal};
  semantics.slots.insert(semantics.slots.end(), 4, source(Type::kSigned));
  const Type element = access.element_bytes == 8 ? Type::kWide : Type::kUnsigned;
  if (handler == load) {
    semantics.slots.insert(semantics.slots.begin(), result(element, access.elements));
    semantics.cost =
        modifiers.has("cg") || modifiers.has("cv") ? Unit::kLoadPastL1 : Unit::kTexture;
    semantics.effect = Effect::kReads;
    return semantics;
  }
  semantics.slots.push_back(source(element, access.elements));
  if (handler == reduce) {
    semantics.cost = Unit::kAtomic;
    semantics.flow = Flow::kSignal;
    semantics.effect = Effect::kOrders;
  }
  return semantics;
}

const Family kSurface{[](Table& table) {
  const auto add = [&table](const std::string& pattern, exec::Handler handler) {
    table.add(pattern + "{.trap|.clamp|.zero}",
              [handler](const Modifiers& modifiers) { return bind(modifiers, handler); });
  };
  const std::string geometry = "(.1d|.2d|.3d|.a1d|.a2d)";
  const std::string bits = "{.v2|.v4}(.b8|.b16|.b32|.b64)";
  add("suld.b" + geometry + "{.ca|.cg|.cs|.cv}" + bits, load);
  add("sust.b" + geometry + "{.wb|.cg|.cs|.wt}" + bits, store);
  // NVIDIA's OpenCL compiler writes .1d_buffer, which the manual leaves out.
  add("sust.p(.1d|.1d_buffer|.2d|.3d|.a1d|.a2d){.v2|.v4}.b32", store_formatted);
  add("sured.b(.add|.min|.max)(.1d|.2d|.3d)(.u32|.s32|.u64|.s64)", reduce);
  add("sured.b(.and|.or)(.1d|.2d|.3d).b32", reduce);
  add("sured.p(.add|.min|.max|.and|.or)(.1d|.2d|.3d)(.b32|.b64)", reduce);
}};

}  // namespace
}  // namespace warpsim::isa
