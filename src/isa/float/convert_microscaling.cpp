// Blackwell's conversions to and from pairs of 4 and 6 bits, and of scale factors.
#include "isa/float/microscaling.h"
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

constexpr SmallFormat kFormats[] = {kE2m1, kE2m3, kE3m2};

// A mode holds an index into kFormats under these.
constexpr u32 kRelu = 4;
constexpr u32 kFinite = 8;
constexpr u32 kRoundsUp = 16;

// The bits from one number of a pair to the other.
u32 width_of(Mode mode) { return mode.bits % kRelu == 0 ? 4 : 8; }

u32 narrowed(Mode mode, f32 value) {
  return kFormats[mode.bits % kRelu].encode(mode.has(kRelu) && value <= 0 ? 0 : value);
}

u32 widened(Mode mode, u32 bits) {
  const f32 value = kFormats[mode.bits % kRelu].decode(bits);
  return float_to_half(mode.has(kRelu) && value <= 0 ? 0 : value);
}

u32 scale_of(Mode mode, f32 value) {
  if (std::isnan(value)) return 0xFF;
  const u32 exponent = to_stored(std::abs(value)) >> 23;
  const u32 code =
      exponent + (mode.has(kRoundsUp) && std::abs(value) > ue8m0_to_float(exponent) ? 1 : 0);
  return std::min(code, mode.has(kFinite) ? 0xFEU : 0xFFU);
}

const Family kConvertMicroscaling{[](Table& table) {
  const auto add = [&table](const std::string& pattern, const Semantics& semantics) {
    table.add(pattern, [semantics](const Modifiers& modifiers) {
      const u32 mode = modifiers.choice({"e2m1x2", "e2m3x2", "e3m2x2"}) % 3 |
                       (modifiers.has("relu") ? kRelu : 0) |
                       (modifiers.has("satfinite") ? kFinite : 0) |
                       (modifiers.has("rp") ? kRoundsUp : 0);
      return Semantics(semantics).with_mode(mode).costing(Unit::kInteger);
    });
  };
  const std::string pairs = "(.e2m1x2|.e2m3x2|.e3m2x2)";
  table.since(100);
  add("cvt.rn.satfinite{.relu}" + pairs + ".f32", per_lane([](Mode mode, f32 a, f32 b) {
        return narrowed(mode, a) << width_of(mode) | narrowed(mode, b);
      }));
  add("cvt.rn{.relu}.f16x2" + pairs, per_lane([](Mode mode, u32 pair) {
        return widened(mode, pair >> width_of(mode)) << 16 | widened(mode, pair);
      }));
  add("cvt(.rz|.rp){.satfinite}.ue8m0x2.f32",
      per_lane([](Mode mode, f32 a, f32 b) { return scale_of(mode, a) << 8 | scale_of(mode, b); }));
  add("cvt(.rz|.rp){.satfinite}.ue8m0x2.bf16x2", per_lane([](Mode mode, u32 pair) {
        return scale_of(mode, brain_to_float(pair >> 16)) << 8 |
               scale_of(mode, brain_to_float(pair));
      }));
  add("cvt.rn.bf16x2.ue8m0x2", per_lane([](u32 pair) {
        return float_to_brain(ue8m0_to_float(pair >> 8)) << 16 |
               float_to_brain(ue8m0_to_float(pair));
      }));
}};

}  // namespace
}  // namespace warpsim::isa
