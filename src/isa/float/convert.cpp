// Conversions of one number. The common ones are vectorised; the rest go through an exact
// intermediate value.
#include "isa/float/formats.h"
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

using exec::Rounding;

enum class Kind : u8 { kU8, kU16, kU32, kU64, kS8, kS16, kS32, kS64, kF16, kBf16, kF32, kF64 };
constexpr std::string_view kKindNames[] = {"u8",  "u16", "u32", "u64",  "s8",  "s16",
                                           "s32", "s64", "f16", "bf16", "f32", "f64"};

struct Conversion {
  Kind to;
  Kind from;
  Rounding rounding;
  bool to_whole : 1;
  bool flushes : 1;
  bool saturates : 1;
  bool relu : 1;
  bool finite : 1;
};

bool is_float(Kind kind) { return kind >= Kind::kF16; }
bool is_signed(Kind kind) { return kind >= Kind::kS8 && kind <= Kind::kS64; }
bool is_wide(Kind kind) { return kind == Kind::kU64 || kind == Kind::kS64 || kind == Kind::kF64; }
u32 integer_bits(Kind kind) { return 8U << static_cast<u32>(kind) % 4; }
Format format_of(Kind kind) {
  return kind == Kind::kF16 ? kHalf : kind == Kind::kBf16 ? kBrain : kSingle;
}

Type type_of(Kind kind) {
  if (kind >= Kind::kF32) return kind == Kind::kF32 ? Type::kFloat : Type::kDouble;
  return is_wide(kind) ? Type::kWide : is_signed(kind) ? Type::kSigned : Type::kUnsigned;
}

s128 extended(u64 bits, u32 width, bool is_signed) {
  const u32 unused = 64 - width;
  return is_signed ? s128{static_cast<s64>(bits << unused) >> unused}
                   : s128{bits << unused >> unused};
}

s128 clamped(s128 value, u32 width, bool is_signed) {
  const s128 span = s128{1} << (is_signed ? width - 1 : width);
  return std::clamp<s128>(value, is_signed ? -span : 0, span - 1);
}

template <class T>
T to_whole(T value, Rounding rounding) {
  return rounding == Rounding::kNearest ? std::nearbyint(value)
         : rounding == Rounding::kZero  ? std::trunc(value)
         : rounding == Rounding::kDown  ? std::floor(value)
                                        : std::ceil(value);
}

u64 from_real(const Conversion& c, f64 value) {
  if (c.to_whole) value = to_whole(value, c.rounding);
  if (!is_float(c.to)) {
    const u32 width = integer_bits(c.to);
    if (std::isnan(value)) {
      const bool gives_top_bit = width == 64 || c.from == Kind::kF64;
      return gives_top_bit ? extended(u64{1} << (width - 1), width, is_signed(c.to)) : 0;
    }
    return clamped(static_cast<s128>(std::clamp(value, -0x1p65, 0x1p65)), width, is_signed(c.to));
  }
  if (c.saturates) value = to_unit_interval(value);
  if (c.relu && value <= 0) value = 0;
  if (c.to == Kind::kF64) return std::bit_cast<u64>(value);
  const Format format = format_of(c.to);
  // To and from double precision, a NaN keeps its sign and what fits of its payload.
  if (c.from == Kind::kF64 && std::isnan(value)) {
    const u32 payload = (std::bit_cast<u64>(value) << 12) >> (64 - format.fraction_bits);
    return (std::signbit(value) ? format.sign() : 0) | format.infinity() | payload;
  }
  if (c.flushes && c.to == Kind::kF32 && format.is_tiny(value, c.rounding)) value *= 0;
  return format.encode(value, c.rounding, c.finite);
}

u64 from_integer(const Conversion& c, s128 value) {
  if (!is_float(c.to)) {
    const u32 width = integer_bits(c.to);
    return c.saturates ? clamped(value, width, is_signed(c.to))
                       : extended(value, width, is_signed(c.to));
  }
  const auto low = static_cast<f64>(static_cast<u32>(value));
  const auto high = static_cast<f64>(static_cast<s64>(value >> 32)) * 0x1p32;
  if (c.to != Kind::kF64) return from_real(c, sticky_sum(high, low));
  f64 nearest = high + low;
  const s128 error = static_cast<s128>(nearest) - value;
  const bool must_not_exceed =
      c.rounding == Rounding::kDown || (c.rounding == Rounding::kZero && value > 0);
  if (c.rounding != Rounding::kNearest && error != 0 && (error > 0) == must_not_exceed) {
    nearest = std::nextafter(nearest, error > 0 ? -0x1p65 : 0x1p65);
  }
  return from_real(c, nearest);
}

u64 convert(Mode mode, u64 bits) {
  const auto c = std::bit_cast<Conversion>(mode.bits);
  switch (c.from) {
    case Kind::kF64: {
      const auto value = std::bit_cast<f64>(bits);
      return from_real(c, std::isnan(value) ? value + value : value);
    }
    case Kind::kF32: {
      const auto value = std::bit_cast<f32>(static_cast<u32>(bits));
      return from_real(c, c.flushes && c.to != Kind::kF16 ? canonical(flushed(value)) : value);
    }
    case Kind::kF16:
    case Kind::kBf16:
      return from_real(c, format_of(c.from).decode(bits));
    default:
      return from_integer(c, extended(bits, integer_bits(c.from), is_signed(c.from)));
  }
}

Conversion conversion_of(const Modifiers& modifiers, std::string_view to, std::string_view from) {
  const auto kind = [](std::string_view name) {
    return static_cast<Kind>(std::ranges::find(kKindNames, name) - kKindNames);
  };
  return {kind(to),
          kind(from),
          modifiers.rounding(),
          modifiers.choice({"rni", "rzi", "rmi", "rpi"}) < 4,
          modifiers.has("ftz"),
          modifiers.has("sat"),
          modifiers.has("relu"),
          modifiers.has("satfinite")};
}

Semantics general(const Conversion& c) {
  Semantics semantics =
      is_wide(c.to)
          ? (is_wide(c.from) ? per_lane([](Mode m, u64 a) { return convert(m, a); })
                             : per_lane([](Mode m, u32 a) { return convert(m, a); }))
          : (is_wide(c.from) ? per_lane([](Mode m, u64 a) -> u32 { return convert(m, a); })
                             : per_lane([](Mode m, u32 a) -> u32 { return convert(m, a); }));
  return std::move(semantics).with_mode(std::bit_cast<u32>(c));
}

// Between integers without saturation: keep the narrower type's bits, and extend them by its sign.
std::optional<Semantics> resize(const Conversion& c) {
  if (is_wide(c.to) && is_wide(c.from)) return lanewise([](u64 a) { return a; });
  const Kind narrower = integer_bits(c.to) <= integer_bits(c.from) ? c.to : c.from;
  const u32 unused = 32 - integer_bits(narrower);
  // A negative value that is widened to u16 must not fill the rest of its word.
  if (is_signed(narrower) && c.to == Kind::kU16) return std::nullopt;
  std::optional<Semantics> semantics;
  for_types<u32, s32>([&]<class T>(T, const TypeNames&) {
    if (std::is_signed_v<T> != is_signed(narrower)) return;
    constexpr auto kKeep = [](Mode n, u32 a) { return static_cast<T>(a << n.bits) >> n.bits; };
    using Keep = decltype(kKeep);
    semantics = is_wide(c.to)     ? lanewise([](Mode n, u32 a) { return Doubled<T>{Keep{}(n, a)}; })
                : is_wide(c.from) ? lanewise([](Mode n, u64 a) { return Keep{}(n, a); })
                                  : lanewise(kKeep);
  });
  semantics->mode = unused;
  return semantics;
}

// It saturates. Only from f32 to s32 does a NaN give 0, and not the least number.
template <class Integer, class Real>
Integer to_integer(Real whole) {
  using Limits = std::numeric_limits<Integer>;
  const bool fits = std::abs(whole) < -static_cast<Real>(Limits::min());
  const Integer of_nan = sizeof(Integer) == 4 && sizeof(Real) == 4 ? 0 : Limits::min();
  const Integer limit = whole > 0 ? Limits::max() : whole < 0 ? Limits::min() : of_nan;
  const auto converted = static_cast<Integer>(fits ? whole : 0);
  return fits ? converted : limit;
}

// The mode says whether it flushes.
template <Rounding kRounding>
f32 whole_single(Mode mode, f32 a) {
  return to_whole(kRounding > Rounding::kZero && mode.bits != 0 ? flushed(a) : a, kRounding);
}

template <Rounding kRounding>
std::optional<Semantics> rounded_to_whole(const Conversion& c) {
  constexpr auto kWhole = whole_single<kRounding>;
  if (c.from == Kind::kF32 && c.to == Kind::kF32)
    return lanewise([](Mode m, f32 a) { return canonical(kWhole(m, a)); }).with_mode(c.flushes);
  if (c.from == Kind::kF32 && c.to == Kind::kS32)
    return lanewise([](Mode m, f32 a) { return to_integer<s32>(kWhole(m, a)); })
        .with_mode(c.flushes);
  if (c.from == Kind::kF64 && c.to == Kind::kF64)
    return lanewise([](f64 a) { return to_whole(a, kRounding); });
  if (c.from == Kind::kF64 && c.to == Kind::kS32)
    return lanewise([](f64 a) { return to_integer<s32>(to_whole(a, kRounding)); });
  return std::nullopt;
}

// To the nearest. The mode is the number of a word's bits that a narrow integer leaves unused.
template <class Real>
Semantics integer_to_real(Kind from) {
  if (from == Kind::kS64) return lanewise([](s64 a) { return static_cast<Real>(a); });
  if (from == Kind::kU64) return lanewise([](u64 a) { return static_cast<Real>(a); });
  return (is_signed(from)
              ? lanewise([](Mode n, u32 a) {
                  return static_cast<Real>(static_cast<s32>(a << n.bits) >> n.bits);
                })
              : lanewise([](Mode n, u32 a) { return static_cast<Real>(a << n.bits >> n.bits); }))
      .with_mode(32 - integer_bits(from));
}

std::optional<Semantics> vectorised(const Conversion& c) {
  const auto is = [&c](Kind to, Kind from) { return c.to == to && c.from == from; };
  if (c.saturates && is(Kind::kF32, Kind::kF32) && !c.to_whole && !c.flushes)
    return lanewise([](f32 a) { return to_unit_interval(a); });
  if (c.to == c.from && c.to >= Kind::kF32 && !c.to_whole && !c.saturates && !c.flushes) {
    return c.to == Kind::kF32 ? lanewise([](u32 a) { return a; })
                              : lanewise([](u64 a) { return a; });
  }
  if (c.saturates || c.relu || c.finite) return std::nullopt;
  if (!is_float(c.to) && !is_float(c.from)) return resize(c);
  // Truncation takes a subnormal to zero, flushed or not.
  if (c.rounding == Rounding::kZero && is(Kind::kU32, Kind::kF32)) {
    return lanewise([](f32 a) {
      const auto converted = static_cast<u32>(a > 0 && a < 0x1p32F ? a : 0);
      return a >= 0x1p32F ? ~0U : converted;
    });
  }
  if (c.rounding == Rounding::kZero && is(Kind::kS64, Kind::kF32))
    return lanewise([](f32 a) { return to_integer<s64>(a); });
  if (c.rounding == Rounding::kZero && is(Kind::kS64, Kind::kF64))
    return lanewise([](f64 a) { return to_integer<s64>(a); });
  if (c.to_whole) {
    return std::array{rounded_to_whole<Rounding::kNearest>, rounded_to_whole<Rounding::kZero>,
                      rounded_to_whole<Rounding::kDown>,
                      rounded_to_whole<Rounding::kUp>}[static_cast<std::size_t>(c.rounding)](c);
  }
  if (c.rounding != Rounding::kNearest || c.flushes) return std::nullopt;
  if (c.to == Kind::kF32 && !is_float(c.from)) return integer_to_real<f32>(c.from);
  if (c.to == Kind::kF64 && !is_float(c.from)) return integer_to_real<f64>(c.from);
  if (is(Kind::kF64, Kind::kF32)) return lanewise([](f32 a) { return static_cast<f64>(a); });
  if (is(Kind::kF32, Kind::kF64)) return lanewise([](f64 a) { return static_cast<f32>(a); });
  if (is(Kind::kF32, Kind::kF16))
    return lanewise([](u32 a) { return canonical(half_to_float(a)); });
  if (is(Kind::kF16, Kind::kF32)) return lanewise([](f32 a) { return float_to_half(a); });
  if (is(Kind::kBf16, Kind::kF32)) return lanewise([](f32 a) { return float_to_brain(a); });
  if (is(Kind::kF32, Kind::kBf16)) return lanewise([](u32 a) { return a << 16; });
  return std::nullopt;
}

Cost cost_of(const Conversion& c) {
  if (!is_float(c.to) && !is_float(c.from)) {
    if (c.saturates) return {Unit::kInteger, 2};
    const bool extends = integer_bits(c.to) > integer_bits(c.from) && c.from != Kind::kU32;
    return extends || integer_bits(c.to) == 8 ? Unit::kInteger : Cost();
  }
  const bool is_plain = c.rounding == Rounding::kNearest || c.rounding == Rounding::kZero;
  if (c.from == Kind::kF32 && (c.to == Kind::kF16 || c.to == Kind::kBf16) && is_plain)
    return Unit::kInteger;  // the instruction that packs two
  if (c.to == Kind::kF32 && !c.to_whole && !is_wide(c.from) && c.from != Kind::kS16) {
    return c.from == Kind::kF32 ? Unit::kFp32 : c.from == Kind::kF16 ? Unit::kFp16 : Unit::kInteger;
  }
  return Unit::kSpecial;
}

Semantics bind_scalar(const Modifiers& modifiers) {
  const std::vector<std::string_view> types = modifiers.types();
  const Conversion c = conversion_of(modifiers, types[0], types[1]);
  return with_slots(vectorised(c).value_or(general(c)),
                    {result(type_of(c.to)), source(type_of(c.from))})
      .costing(cost_of(c));
}

const Family kConvert{[](Table& table) {
  const std::string integers = "(.u8|.u16|.u32|.u64|.s8|.s16|.s32|.s64)";
  const std::string floats = "(.f16|.bf16|.f32|.f64)";
  table.add("cvt{.sat}" + integers + integers, bind_scalar);
  table.add("cvt(.rni|.rzi|.rmi|.rpi){.ftz}{.sat}" + integers + floats, bind_scalar);
  table.add("cvt(.rn|.rz|.rm|.rp){.ftz}{.sat}" + floats + integers, bind_scalar);
  table.add("cvt{.rn|.rz|.rm|.rp|.rni|.rzi|.rmi|.rpi}{.ftz}{.sat}" + floats + floats, bind_scalar);
  table.add("cvt(.rn|.rz).satfinite(.f16|.bf16).f32", bind_scalar);
  table.since(80);
  table.add("cvt(.rn|.rz).relu{.satfinite}(.f16|.bf16).f32", bind_scalar);
}};

}  // namespace
}  // namespace warpsim::isa
