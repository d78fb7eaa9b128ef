// Arithmetic on f16 and bf16, alone or two to a word. It is done in single precision, in ways that
// leave the final rounding the only one that shows.
#include "isa/float/halves.h"
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

enum class Operation : u8 { kAdd, kSubtract, kMultiply, kFused, kNegate, kMagnitude, kExtreme };

// The bits of a mode, beside those of Extreme. The operation is in the top byte.
constexpr u32 kIsBrain = 1;
constexpr u32 kFlush = 2;
constexpr u32 kSaturate = 4;
constexpr u32 kRelu = 8;
constexpr u32 kIsPair = 16;
constexpr u32 kChecksBounds = 32;
constexpr u32 kOperationShift = 24;

// Of a number near `nearest`, off by `error`: rounding this to fewer bits is as rounding that.
template <class T>
f32 rounded_to_odd(f32 nearest, T error) {
  const auto bits = std::bit_cast<u32>(nearest);
  const bool is_inexact = (error < 0) | (error > 0);
  const u32 overshoots = (error < 0) != (static_cast<s32>(bits) < 0) ? 1 : 0;
  return std::bit_cast<f32>(is_inexact ? (bits - overshoots) | 1 : bits);
}

// A product of two halves is exact in a float, and one of two bf16 in a double.
template <class T>
f32 fused(T a, T b, T c) {
  const T product = a * b;
  const T sum = product + c;
  const T kept = sum - product;
  const T lost = (product - (sum - kept)) + (c - kept);
  const auto nearest = static_cast<f32>(sum);
  return rounded_to_odd(nearest, (sum - nearest) + lost);
}

void operate(Mode mode, Lanes<f32>& a, const Lanes<f32>& b, const Lanes<f32>& c) {
  const auto each = [&a](auto value) {
    for (u32 lane = 0; lane < kWarpSize; ++lane) a[lane] = value(lane);
  };
  switch (static_cast<Operation>(mode.bits >> kOperationShift)) {
    case Operation::kAdd:
      return each([&](u32 i) { return a[i] + b[i]; });
    case Operation::kSubtract:
      return each([&](u32 i) { return a[i] - b[i]; });
    case Operation::kMultiply:
      return each([&](u32 i) { return a[i] * b[i]; });
    case Operation::kFused:
      if (mode.has(kIsBrain)) return each([&](u32 i) { return fused<f64>(a[i], b[i], c[i]); });
      return each([&](u32 i) { return fused<f32>(a[i], b[i], c[i]); });
    case Operation::kNegate:
      return each([&](u32 i) { return -a[i]; });
    case Operation::kMagnitude:
      return each([&](u32 i) { return std::abs(a[i]); });
    case Operation::kExtreme:
      if (mode.has(Extreme::kKeepNan | Extreme::kXorSign))
        return each([&](u32 i) { return Extreme::of(mode, a[i], b[i]); });
      return each([&](u32 i) { return extreme(a[i], b[i], mode.has(Extreme::kLarger)); });
  }
}

void clamp_results(Mode mode, Lanes<f32>& values) {
  // What lies below would be subnormal even if the exponent had no bound.
  constexpr f32 kLeastNormal = 0x1p-14F - 0x1p-26F;
  const f32 least = mode.has(kFlush) ? kLeastNormal : 0;
  for (f32& value : values) {
    if (mode.has(kSaturate)) value = to_unit_interval(value);
    if (mode.has(kRelu)) value = value <= 0 ? 0 : value;
    value = std::abs(value) < least ? value * 0 : value;
  }
}

// `.oob`: a factor that a tensor copy has marked as out of bounds makes the result zero.
[[gnu::noinline]] void clear_out_of_bounds(const Context& context, const MicroOp& op, u32 shift,
                                           Lanes<f32>& values) {
  constexpr u32 kMark = 0x7FF7;
  for (u32 factor = 0; factor < 2; ++factor) {
    const Reader<u32> words(context, op, factor);
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      values[lane] = (words[lane] >> shift & 0x7FFF) == kMark ? 0 : values[lane];
  }
}

template <u32 kWidth>
struct Compute {
  static void run(Context& context, const MicroOp& op, LaneMask mask) {
    const Mode mode{op.mode};
    FloatPairs values[3];
#pragma GCC unroll 1
    for (u32 i = 0; i < op.source_count; ++i) {
      Halves<kWidth>::unpack(context.lanes<u32>(op.source(i)), mode.has(kIsBrain), values[i]);
      if (mode.has(kFlush)) flush_halves(values[i]);
    }
    for (u32 half = 0; half < (mode.has(kIsPair) ? 2 : 1); ++half) {
      Lanes<f32>& results = values[0][half];
      operate(mode, results, values[1][half], values[2][half]);
      if (mode.has(kSaturate | kRelu | kFlush)) clamp_results(mode, results);
      if (mode.has(kChecksBounds)) clear_out_of_bounds(context, op, 16 * half, results);
    }
    Lanes<u32> words;
    Halves<kWidth>::pack(values[0], mode.has(kIsBrain), words);
    write_lanes<u32>(context, op.result(), mask, [&words](u32 lane) { return words[lane]; });
  }
};

struct Spelling {
  std::string half;   // the modifiers for f16
  std::string brain;  // and for bf16
  u32 half_since = 0;
  u32 brain_since = 80;
};

void add(Table& table, const std::string& name, const Spelling& spelling, const Cost& cost,
         Operation operation, u32 sources) {
  const auto bind = [=, larger = name == "max"](const Modifiers& modifiers) {
    const std::string_view type = modifiers.types()[0];
    const auto flag = [&](std::string_view word, u32 bit) { return modifiers.has(word) ? bit : 0; };
    Semantics semantics{.handlers = by_width<Compute>(),
                        .slots = std::vector(1 + sources, source(Type::kUnsigned)),
                        .cost = cost,
                        .mode = static_cast<u32>(operation) << kOperationShift |
                                (type.starts_with("bf") ? kIsBrain : 0) |
                                (type.ends_with("x2") ? kIsPair : 0) | flag("ftz", kFlush) |
                                flag("sat", kSaturate) | flag("relu", kRelu) |
                                flag("oob", kChecksBounds) | Extreme::mode(modifiers, larger)};
    semantics.slots[0] = result(Type::kUnsigned);
    return semantics;
  };
  table.since(spelling.half_since);
  table.add(name + spelling.half + "(.f16|.f16x2)", bind);
  table.since(spelling.brain_since);
  table.add(name + spelling.brain + "(.bf16|.bf16x2)", bind);
}

const Family kHalfPrecision{[](Table& table) {
  const Spelling basic{"{.rn}{.ftz}{.sat}", "{.rn}", 0, 90};
  add(table, "add", basic, Unit::kFp16, Operation::kAdd, 2);
  add(table, "sub", basic, Unit::kFp16, Operation::kSubtract, 2);
  add(table, "mul", basic, Unit::kFp16, Operation::kMultiply, 2);
  for (const Spelling& spelling :
       {Spelling{".rn{.ftz}{.sat}", ".rn"}, Spelling{".rn{.ftz}.relu", ".rn.relu", 80},
        Spelling{".rn.oob{.relu}", ".rn.oob{.relu}", 90, 90}})
    add(table, "fma", spelling, Unit::kFp16, Operation::kFused, 3);
  add(table, "neg", {"{.ftz}", ""}, {}, Operation::kNegate, 1);
  add(table, "abs", {"{.ftz}", ""}, {}, Operation::kMagnitude, 1);
  for (const char* name : {"min", "max"}) {
    add(table, name, {"{.ftz}{.NaN}", "{.NaN}", 80}, Unit::kInteger, Operation::kExtreme, 2);
    add(table, name, {"{.ftz}{.NaN}.xorsign.abs", "{.NaN}.xorsign.abs", 86, 86}, Unit::kInteger,
        Operation::kExtreme, 2);
  }
}};

}  // namespace
}  // namespace warpsim::isa
