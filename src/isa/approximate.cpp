// The `.approx` forms. Results are within PTX's stated bounds, not the hardware's own bits. The
// series are written out so that they vectorise and agree on every back end.
#include <numbers>

#include "isa/formats.h"
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

constexpr f32 kInfinity = std::numeric_limits<f32>::infinity();
constexpr f32 kNan = std::numeric_limits<f32>::quiet_NaN();

template <class... Rest>
f32 polynomial(f32 x, f32 constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return constant;
  } else {
    return std::fma(polynomial(x, rest...), x, constant);
  }
}

f32 power_of_two(s32 exponent) {
  return std::bit_cast<f32>(static_cast<u32>(exponent + 127) << 23);
}

f32 exp2(f32 x) {
  constexpr f32 kLn2 = std::numbers::ln2_v<f32>;
  const f32 bounded = x > -160 ? (x < 160 ? x : 160) : -160;
  const f32 whole = std::nearbyint(bounded);
  const f32 y = (bounded - whole) * kLn2;
  const f32 series =
      polynomial(y, 1.F, 1.F, 1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720, 1.F / 5040);
  // In two steps, so that a subnormal result is rounded once.
  const auto exponent = static_cast<s32>(whole);
  const f32 value = series * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
  return std::isnan(x) ? x : value;
}

f32 log2(f32 x) {
  constexpr u32 kRootOfHalf = 0x3F3504F3;
  const bool is_subnormal = x < std::numeric_limits<f32>::min();
  const u32 bits = std::bit_cast<u32>(is_subnormal ? x * 0x1p24F : x) - kRootOfHalf;
  const s32 exponent = (static_cast<s32>(bits) >> 23) - (is_subnormal ? 24 : 0);
  const auto mantissa = std::bit_cast<f32>(bits % (1 << 23) + kRootOfHalf);
  const f32 s = (mantissa - 1) / (mantissa + 1);
  const f32 series = s * polynomial(s * s, 1.F, 1.F / 3, 1.F / 5, 1.F / 7, 1.F / 9);
  const f32 value = std::fma(series, 2 * std::numbers::log2e_v<f32>, static_cast<f32>(exponent));
  return x > 0 ? (x < kInfinity ? value : x) : (x == 0 ? -kInfinity : kNan);
}

// The hardware also reduces the angle to turns in single precision.
f32 fraction_of_turn(f32 angle) {
  const f32 turns = angle * (std::numbers::inv_pi_v<f32> / 2);
  return turns - std::nearbyint(turns);
}

f32 sine_of_quarter(f32 turns) {
  const f32 y = turns * (2 * std::numbers::pi_v<f32>);
  return y *
         polynomial(y * y, 1.F, -1.F / 6, 1.F / 120, -1.F / 5040, 1.F / 362880, -1.F / 39916800);
}

f32 sine(f32 angle) {
  const f32 turns = fraction_of_turn(angle);
  const f32 folded = std::copysign(0.25F - std::abs(0.25F - std::abs(turns)), turns);
  return angle == 0 ? angle : sine_of_quarter(std::abs(turns) < 0.25F ? turns : folded);
}

f32 cosine(f32 angle) {
  const f32 turns = std::abs(fraction_of_turn(angle));
  return turns < 0x1p-15F ? 1 : sine_of_quarter(0.25F - turns);
}

// Without `.ftz`, more instructions scale subnormals around the special-function unit.
template <class F>
void add_unary(Table& table, const std::string& name, const Cost& cost, u8 scaling,
               F /*function*/) {
  table.add(name + ".approx{.ftz}.f32", [=](const Modifiers& modifiers) {
    const u8 extra = modifiers.has("ftz") ? 0 : scaling;
    return single_precision<F, f32>(modifiers).costing(
        Cost(Unit::kInteger, extra == 0 ? 0 : 1)
            .then(Unit::kFp32, extra == 0 ? 0 : extra - 1)
            .then(cost));
  });
}

void define_division(Table& table) {
  const Cost product = Cost(Unit::kSpecial).then(Unit::kFp32);
  table.add("div.approx{.ftz}.f32", [product](const Modifiers& modifiers) {
    // The reciprocal of a divisor above 2^126 is flushed to zero.
    const auto divide = [](f32 a, f32 b) {
      return std::abs(b) > 0x1p126F ? a * (0 * std::copysign(1.F, b)) : a / b;
    };
    return single_precision<decltype(divide), f32, f32>(modifiers).costing(
        modifiers.has("ftz") ? product
                             : product.then(Unit::kInteger).then(Unit::kFp32).beside(Unit::kFp32));
  });
  table.add("div.full{.ftz}.f32", [product](const Modifiers& modifiers) {
    return single_precision<std::divides<>, f32, f32>(modifiers).costing(
        product.then(Unit::kInteger, 2).beside(Unit::kFp32, 4));
  });
}

// These read and write only the upper half of a double.
template <class F>
void add_coarse(Table& table, const std::string& name, F /*function*/) {
  table.add(name + ".approx.ftz.f64", Unit::kSpecial, per_lane([](u64 bits) -> u64 {
              const auto coarse = [](u64 wide) {
                const bool is_subnormal = (wide >> 52) % 2048 == 0;
                return is_subnormal ? wide >> 63 << 63 : wide >> 32 << 32;
              };
              const f64 value = F{}(std::bit_cast<f64>(coarse(bits)));
              return std::isnan(value) ? 0x7FFF'FFFF'0000'0000 : coarse(std::bit_cast<u64>(value));
            }));
}

template <class F>
void add_halves(Table& table, const std::string& half, const std::string& brain, F /*function*/) {
  const auto bind = [](const Modifiers& modifiers) {
    const std::string_view type = modifiers.types()[0];
    return per_lane([](Mode is_brain, u32 pair) {
             const auto one = [is_brain](u32 bits) {
               return is_brain.has(1) ? float_to_brain(F{}(brain_to_float(bits)))
                                      : float_to_half(F{}(half_to_float(bits)));
             };
             return one(pair) | one(pair >> 16) << 16;
           })
        .with_mode(type.starts_with("bf") ? 1 : 0)
        .costing(type.ends_with("x2")
                     ? Cost(Unit::kSpecial).beside(Unit::kSpecial).then(Unit::kInteger)
                     : Cost(Unit::kSpecial));
  };
  table.since(75);
  table.add(half + "(.f16|.f16x2)", bind);
  table.since(90);
  table.add(brain + "(.bf16|.bf16x2)", bind);
}

const Family kApproximate{[](Table& table) {
  const Cost reduced = Cost(Unit::kFp32).then(Unit::kSpecial);
  add_unary(table, "ex2", Unit::kSpecial, 3, [](f32 a) { return exp2(a); });
  add_unary(table, "lg2", Unit::kSpecial, 3, [](f32 a) { return log2(a); });
  add_unary(table, "sqrt", Unit::kSpecial, 3, [](f32 a) { return std::sqrt(a); });
  add_unary(table, "rsqrt", Unit::kSpecial, 3, [](f32 a) { return 1 / std::sqrt(a); });
  add_unary(table, "rcp", Unit::kSpecial, 6, [](f32 a) { return 1 / a; });
  add_unary(table, "sin", reduced, 0, [](f32 a) { return sine(flushed(a)); });
  add_unary(table, "cos", reduced, 0, [](f32 a) { return cosine(a); });
  define_division(table);
  add_coarse(table, "rcp", [](f64 a) { return 1 / a; });
  add_coarse(table, "rsqrt", [](f64 a) { return 1 / std::sqrt(a); });
  table.add("rsqrt.approx.f64", Cost(Unit::kSpecial).then(Unit::kFp64, 5).beside(Unit::kInteger, 5),
            per_lane([](f64 a) { return 1 / std::sqrt(a); }));
  table.since(75);
  table.add("tanh.approx.f32", Unit::kSpecial,
            per_lane([](f32 a) { return canonical(std::tanh(a)); }));
  add_halves(table, "ex2.approx", "ex2.approx.ftz", [](f32 a) { return flushed(exp2(a)); });
  add_halves(table, "tanh.approx", "tanh.approx", [](f32 a) { return std::tanh(a); });
}};

}  // namespace
}  // namespace warpsim::isa
