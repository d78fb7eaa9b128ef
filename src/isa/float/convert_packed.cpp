// Conversions to and from the formats of the tensor cores: pairs of narrow numbers, and tf32.
#include "base/text.h"
#include "isa/float/formats.h"
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

constexpr Format kTensorFloat{8, 10};
constexpr Format kFormats[] = {kHalf, kBrain, kE4m3, kE5m2, kTensorFloat};

// A mode holds an index into kFormats under these.
constexpr u32 kRelu = 8;
constexpr u32 kFinite = 16;
constexpr u32 kTruncates = 32;

u32 mode_of(const Modifiers& modifiers) {
  const u32 format = modifiers.has("e4m3x2")   ? 2
                     : modifiers.has("e5m2x2") ? 3
                     : modifiers.has("tf32")   ? 4
                                               : modifiers.choice({"f16x2", "bf16x2"});
  return format | (modifiers.has("relu") ? kRelu : 0) | (modifiers.has("satfinite") ? kFinite : 0) |
         (modifiers.has("rz") ? kTruncates : 0);
}

u32 narrowed(Mode mode, f32 value) {
  return kFormats[mode.bits % kRelu].encode(
      mode.has(kRelu) && value <= 0 ? 0 : value,
      mode.has(kTruncates) ? exec::Rounding::kZero : exec::Rounding::kNearest, mode.has(kFinite));
}

void add(Table& table, const std::string& pattern, const Semantics& semantics) {
  table.add(pattern, [semantics](const Modifiers& modifiers) {
    return Semantics(semantics).with_mode(mode_of(modifiers)).costing(Unit::kInteger);
  });
}

void define_halves(Table& table) {
  table.since(80);
  table.add("cvt(.rn|.rz){.relu}{.satfinite}(.f16x2|.bf16x2).f32", [](const Modifiers& modifiers) {
    const u32 mode = mode_of(modifiers);
    Semantics semantics =
        mode == 0 ? lanewise([](f32 a, f32 b) { return float_to_half(a) << 16 | float_to_half(b); })
        : mode == 1
            ? lanewise([](f32 a, f32 b) { return float_to_brain(a) << 16 | float_to_brain(b); })
            : per_lane([](Mode m, f32 a, f32 b) { return narrowed(m, a) << 16 | narrowed(m, b); });
    return std::move(semantics).with_mode(mode).costing(Unit::kInteger);
  });
}

void define_tensor_float(Table& table) {
  constexpr u32 kDropped = 13;
  table.since(80);
  table.add("cvt.rna{.satfinite}.tf32.f32", [](const Modifiers& modifiers) {
    return lanewise([](Mode mode, f32 a) -> u32 {
             constexpr u32 kUnit = 1 << kDropped;
             const u32 rounded = (to_stored(a) + (std::isfinite(a) ? kUnit / 2 : 0)) & -kUnit;
             const bool overflows =
                 mode.has(kFinite) && !std::isfinite(std::bit_cast<f32>(rounded));
             return overflows ? rounded - kUnit : rounded;
           })
        .with_mode(mode_of(modifiers))
        .costing({Unit::kInteger, 3});
  });
  table.since(90);
  add(table, "cvt(.rn|.rz){.relu}.tf32.f32",
      per_lane([](Mode mode, f32 a) { return narrowed(mode, a) << kDropped; }));
}

void define_eight_bits(Table& table) {
  const std::string types = "(.e4m3x2|.e5m2x2)";
  table.since(89);
  add(table, "cvt.rn.satfinite{.relu}" + types + ".f32",
      per_lane([](Mode mode, f32 a, f32 b) { return narrowed(mode, a) << 8 | narrowed(mode, b); }));
  add(table, "cvt.rn.satfinite{.relu}" + types + ".f16x2", per_lane([](Mode mode, u32 pair) {
        return narrowed(mode, half_to_float(pair >> 16)) << 8 | narrowed(mode, half_to_float(pair));
      }));
  add(table, "cvt.rn{.relu}.f16x2" + types, lanewise([](Mode mode, u32 pair) {
        const auto widened = [mode](u32 bits) {
          const u32 half = mode.has(1) ? e5m2_to_half(bits) : e4m3_to_half(bits);
          const u32 number = mode.has(kRelu) && half >= kHalf.sign() ? 0 : half;
          return (half & kHalf.nan()) > kHalf.infinity() ? kHalf.nan() : number;
        };
        return widened(pair >> 8) << 16 | widened(pair);
      }));
}

// Two saturated integers, and above them what fits of a third operand.
void define_integers(Table& table) {
  constexpr u32 kSigned = 32;
  table.since(72);
  const auto bind = [](const Modifiers& modifiers) {
    const std::string_view type = modifiers.types()[0];
    Semantics semantics = lanewise([](Mode mode, s32 a, s32 b, u32 rest) -> u32 {
      const u32 width = mode.bits % kSigned;
      const s32 ones = (1 << width) - 1;
      const s32 least = mode.has(kSigned) ? -(ones + 1) / 2 : 0;
      const auto field = [&](s32 value) -> u32 {
        return std::min(std::max(value, least), least + ones) & ones;
      };
      return (rest << width | field(a)) << width | field(b);
    });
    semantics.slots.back().default_bits = 0;
    return std::move(semantics)
        .with_mode(parse_number<u32>(type.substr(1)).value() | (type[0] == 's' ? kSigned : 0))
        .costing(Unit::kInteger);
  };
  table.add("cvt.pack.sat(.u16|.s16).s32", bind);
  table.add("cvt.pack.sat(.u2|.s2|.u4|.s4|.u8|.s8).s32.b32", bind);
}

const Family kConvertPacked{[](Table& table) {
  define_halves(table);
  define_tensor_float(table);
  define_eight_bits(table);
  define_integers(table);
}};

}  // namespace
}  // namespace warpsim::isa
