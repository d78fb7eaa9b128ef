// Arithmetic on f16 and bf16, alone or two to a word: exact in double precision, then rounded.
#include "isa/formats.h"
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

constexpr u32 kIsBrain = 1;
constexpr u32 kFlush = 2;
constexpr u32 kSaturate = 4;
constexpr u32 kRelu = 8;
constexpr u32 kIsPair = 16;

template <class F, class... Words>
u32 apply(Mode mode, Words... words) {
  const Format format = mode.has(kIsBrain) ? kBrain : kHalf;
  const auto flush = [&](u32 bits) { return mode.has(kFlush) ? format.flushed(bits) : bits; };
  const auto half = [&](u32 shift) {
    f64 value = F{}(mode, format.decode(flush(words >> shift & 0xFFFF))...);
    if (mode.has(kSaturate)) value = to_unit_interval(value);
    if (mode.has(kRelu) && value <= 0) value = 0;
    if (mode.has(kFlush) && format.is_tiny(value)) value *= 0;
    return format.encode(value) << shift;
  };
  return half(0) | (mode.has(kIsPair) ? half(16) : 0);
}

struct Spelling {
  std::string half;   // the modifiers for f16
  std::string brain;  // and for bf16
  u32 half_since = 0;
  u32 brain_since = 80;
};

template <class... Words, class F>
void add(Table& table, const std::string& name, const Spelling& spelling, const Cost& cost,
         F /*function*/) {
  const auto bind = [cost, larger = name == "max"](const Modifiers& modifiers) {
    const std::string_view type = modifiers.types()[0];
    const u32 mode = (type.starts_with("bf") ? kIsBrain : 0) |
                     (type.ends_with("x2") ? kIsPair : 0) | (modifiers.has("ftz") ? kFlush : 0) |
                     (modifiers.has("sat") ? kSaturate : 0) | (modifiers.has("relu") ? kRelu : 0) |
                     Extreme::mode(modifiers, larger);
    return per_lane([](Mode bits, Words... words) { return apply<F>(bits, words...); })
        .with_mode(mode)
        .costing(cost);
  };
  table.since(spelling.half_since);
  table.add(name + spelling.half + "(.f16|.f16x2)", bind);
  table.since(spelling.brain_since);
  table.add(name + spelling.brain + "(.bf16|.bf16x2)", bind);
}

const Family kHalfPrecision{[](Table& table) {
  const Spelling basic{"{.rn}{.ftz}{.sat}", "{.rn}", 0, 90};
  add<u32, u32>(table, "add", basic, Unit::kFp16,
                [](Mode, f64 a, f64 b) { return sticky_sum(a, b); });
  add<u32, u32>(table, "sub", basic, Unit::kFp16,
                [](Mode, f64 a, f64 b) { return sticky_sum(a, -b); });
  add<u32, u32>(table, "mul", basic, Unit::kFp16, [](Mode, f64 a, f64 b) { return a * b; });
  add<u32, u32, u32>(table, "fma", {".rn{.ftz}{.sat|.relu}", ".rn{.relu}"}, Unit::kFp16,
                     [](Mode, f64 a, f64 b, f64 c) { return sticky_sum(a * b, c); });
  add<u32>(table, "neg", {"{.ftz}", ""}, {}, [](Mode, f64 a) { return -a; });
  add<u32>(table, "abs", {"{.ftz}", ""}, {}, [](Mode, f64 a) { return std::abs(a); });
  const auto choose = [](Mode mode, f64 a, f64 b) { return Extreme::of(mode, a, b); };
  for (const char* name : {"min", "max"}) {
    add<u32, u32>(table, name, {"{.ftz}{.NaN}", "{.NaN}", 80}, Unit::kInteger, choose);
    add<u32, u32>(table, name, {"{.ftz}{.NaN}.xorsign.abs", "{.NaN}.xorsign.abs", 86, 86},
                  Unit::kInteger, choose);
  }
  add<u32>(table, "ex2", {".approx", ".approx.ftz", 75, 90}, Unit::kSpecial,
           [](Mode, f64 a) { return std::exp2(a); });
  add<u32>(table, "tanh", {".approx", ".approx", 75, 90}, Unit::kSpecial,
           [](Mode, f64 a) { return std::tanh(a); });
}};

}  // namespace
}  // namespace warpsim::isa
