// The `.approx` forms, with an H100's own bits: the special-function unit, which takes a subnormal
// for zero, and the instructions that the assembler puts around it.
#include <numeric>

#include "isa/float/curves.h"
#include "isa/numbers.h"
#include "isa/vectors.h"

namespace warpsim::isa {
namespace {

constexpr u32 kSign = 0x8000'0000;
constexpr s32 kUnit = 1 << 23;  // of the exponent, and so also the least normal number
constexpr s32 kOne = 127 * kUnit;
constexpr s32 kInfinity = 255 * kUnit;

// The bits of a mode. They are limits, not flags, since testing a flag in each lane is slow.
constexpr u32 kScalesSmall = kUnit;      // brings subnormals into the unit's range
constexpr u32 kScalesLarge = 2 * kUnit;  // and numbers whose reciprocals would be subnormal

s32 magnitude_of(f32 x) { return std::bit_cast<s32>(x) & 0x7FFF'FFFF; }
u32 sign_of(f32 x) { return std::bit_cast<u32>(x) & kSign; }

f32 truncated(f64 value) {
  return static_cast<f32>(std::bit_cast<f64>(std::bit_cast<u64>(value) >> 29 << 29));
}

// For a function of positive numbers: the bits of its value, unless `x` is special.
u32 if_positive(f32 x, u32 value, u32 at_zero, u32 at_infinity) {
  const s32 magnitude = magnitude_of(x);
  const u32 number = magnitude == kInfinity ? at_infinity : value;
  return magnitude < kUnit ? at_zero : x > 0 ? number : kCanonicalNan;
}

f32 boost(Mode mode, f32 x, f32 factor) {
  return magnitude_of(x) < static_cast<s32>(mode.bits & kScalesSmall) ? factor : 1;
}

// Each function has `before`, which makes the unit's argument of the last operand; the `position`
// of that on its curve; the bits of the unit's `value`; and `after`, which makes the result.
struct Reciprocal {
  static constexpr const Curve& kCurve = kReciprocal;

  static f32 scale(Mode mode, f32 x) {
    const auto largest = static_cast<s32>(kInfinity - (mode.bits & kScalesLarge));
    return magnitude_of(x) > largest ? 0.25F : boost(mode, x, 0x1p24F);
  }
  static f32 before(Mode mode, f32 x) { return x * scale(mode, x); }
  static u32 position(f32 x) { return (magnitude_of(x) & (kUnit - 1)) << 1; }
  static u32 value(f32 x, Point point) {
    const s32 magnitude = magnitude_of(x);
    const s32 digits = position(x) == 0 ? 2 * kUnit : static_cast<s32>(point.high >> 8);
    const s32 bits = 252 * kUnit - (magnitude & kInfinity) + digits;
    const u32 number = magnitude < kUnit ? kInfinity : bits < kUnit ? 0 : bits;
    return magnitude > kInfinity ? kCanonicalNan : number | sign_of(x);
  }
  static f32 after(Mode mode, f32 /*first*/, f32 x, f32 value) { return value * scale(mode, x); }
};

template <bool kFlushes>
struct Quotient : Reciprocal {
  struct Multiply : std::multiplies<> {
    static f32 doubled(f32 a, f32 b) { return 2 * a * b; }
  };

  static f32 times(f32 a, f32 b) { return kFlushes ? without_subnormals<Multiply>(a, b) : a * b; }
  static f32 after(Mode mode, f32 dividend, f32 x, f32 value) {
    return times(times(dividend, scale(mode, x)), value);
  }
};

template <bool kInverts>
struct Root {
  static constexpr const Curve& kCurve = kInverts ? kInverseRoot : kRoot;

  static f32 before(Mode mode, f32 x) { return x * boost(mode, x, 0x1p24F); }
  static u32 position(f32 x) { return (magnitude_of(x) - kOne) & (2 * kUnit - 1); }
  static u32 value(f32 x, Point point) {
    const s32 exponent = (magnitude_of(x) - kOne) >> 24 << 23;
    if (!kInverts)
      return if_positive(x, kOne + exponent + (point.high >> 9), sign_of(x), kInfinity);
    const u32 digits = position(x) == 0 ? 2 * kUnit : point.high >> 8;
    return if_positive(x, 125 * kUnit - exponent + digits, sign_of(x) | kInfinity, 0);
  }
  static f32 after(Mode mode, f32 /*first*/, f32 x, f32 value) {
    return value * boost(mode, x, kInverts ? 0x1p12F : 0x1p-12F);
  }
};

struct Exponential {
  static constexpr const Curve& kCurve = kExponential;

  static bool is_halved(Mode mode, f32 x) {
    const u32 limit = std::bit_cast<u32>(-126.F) | (~mode.bits & kScalesSmall) * 126;
    return std::bit_cast<u32>(x) > limit;
  }
  static s32 fixed_point(f32 x) {
    const auto bounded = std::bit_cast<f32>(std::min(magnitude_of(x), kOne + 7 * kUnit));
    const auto whole = static_cast<s32>(bounded * 0x1p23F);
    const s32 negated = (whole & (kUnit - 1)) != 0 ? ~whole : -whole;
    return x < 0 ? negated : whole;
  }
  static f32 before(Mode mode, f32 x) { return is_halved(mode, x) ? x / 2 : x; }
  static u32 position(f32 x) { return fixed_point(x) & (kUnit - 1); }
  static u32 value(f32 x, Point point) {
    const s32 bits = (fixed_point(x) & -kUnit) + 126 * kUnit + static_cast<s32>(point.high >> 7);
    return std::isnan(x) ? kCanonicalNan : bits < kUnit ? 0 : bits;
  }
  static f32 after(Mode mode, f32 /*first*/, f32 x, f32 value) {
    return value * (is_halved(mode, x) ? value : 1);
  }
};

struct Logarithm {
  static constexpr const Curve& kCurve = kLogarithm;

  static f32 before(Mode mode, f32 x) { return x * boost(mode, x, 0x1p24F); }
  static u32 position(f32 x) { return magnitude_of(x) & (kUnit - 1); }
  static u32 value(f32 x, Point point) {
    const s32 exponent = (magnitude_of(x) >> 23) - 127;
    // A negative sum is complemented, not negated.
    const s32 last = static_cast<s32>(point.last_byte >> 2) + (exponent < 0 ? 1 : 0);
    const f64 sum = exponent + static_cast<s32>(point.high) * 0x1p-30 + last * 0x1p-36;
    const auto bits = std::bit_cast<u32>(truncated(sum));
    return if_positive(x, x == 1 ? 0 : bits, kSign | kInfinity, kInfinity);
  }
  static f32 after(Mode mode, f32 /*first*/, f32 x, f32 value) {
    return value - (boost(mode, x, 25) - 1);
  }
};

// The unit works in turns, of 2^25 steps.
template <bool kIsCosine>
struct Sine {
  static constexpr const Curve& kCurve = kSine;

  static u32 steps(f32 turns) {
    const auto bounded = std::bit_cast<f32>(std::min(magnitude_of(turns), kOne + 24 * kUnit));
    return static_cast<s32>((bounded - std::floor(bounded)) * 0x1p25F) + (kIsCosine ? kUnit : 0);
  }
  static f32 before(Mode /*mode*/, f32 x) { return truncated(f64{x} * 0x1.45F306p-3); }
  static u32 position(f32 turns) {
    return ((steps(turns) & kUnit) != 0 ? ~steps(turns) : steps(turns)) & (kUnit - 1);
  }
  static u32 value(f32 turns, Point point) {
    const f64 sum =
        static_cast<s32>(point.high) * 0x1p-29 + static_cast<s32>(point.last_byte) * 0x1p-37;
    const u32 sign = (steps(turns) << 7 & kSign) ^ (kIsCosine ? 0 : sign_of(turns));
    const u32 bits = std::bit_cast<u32>(truncated(sum)) | sign;
    return magnitude_of(turns) >= kInfinity ? kCanonicalNan : bits;
  }
  static f32 after(Mode /*mode*/, f32 /*first*/, f32 /*x*/, f32 value) { return value; }
};

template <u32 kWidth>
void look_up(const u32* table, const Lanes<u32>& pieces, Lanes<u32>& out) {
  // Reading each index from memory is cheaper than taking it out of a vector.
  asm("" : : "r"(&pieces) : "memory");
  for (u32 lane = 0; lane < kWarpSize; ++lane) out[lane] = table[pieces[lane]];
}

#ifdef __x86_64__
// The table fits in eight vectors, and permuting those beats sixteen loads.
template <>
[[gnu::target("avx512f")]] void look_up<16>(const u32* table, const Lanes<u32>& pieces,
                                            Lanes<u32>& out) {
  using Words = Vector<u32, 16>;
  for (u32 first = 0; first < kWarpSize; first += 16) {
    const Words indices = vector_at<16>(pieces[first]);
    Words found[4];
    for (std::size_t i = 0; i < 4; ++i) {
      found[i] = indices;
      asm("vpermi2d %2, %1, %0"
          : "+v"(found[i])
          : "v"(vector_at<16>(table[32 * i])), "m"(vector_at<16>(table[32 * i + 16])));
    }
    const Words lower = (indices & 32) != 0 ? found[1] : found[0];
    const Words upper = (indices & 32) != 0 ? found[3] : found[2];
    vector_at<16>(out[first]) = (indices & 64) != 0 ? upper : lower;
  }
}
#endif

template <class F>
struct OnCurve {
  template <u32 kWidth>
  struct Kernel {
    static void run(Context& context, const MicroOp& op, LaneMask mask) {
      const Mode mode{op.mode};
      const Reader<f32> first(context, op, 0);
      const Reader<f32> last(context, op, op.source_count - 1);
      Lanes<f32> arguments;
      Lanes<u32> positions;
      Lanes<u32> pieces;
      for (u32 lane = 0; lane < kWarpSize; ++lane) {
        arguments[lane] = F::before(mode, last[lane]);
        positions[lane] = F::position(arguments[lane]);
        pieces[lane] = positions[lane] >> kPlaceBits;
      }
      Lanes<u16> squares;
      for (u32 lane = 0; lane < kWarpSize; ++lane) squares[lane] = rough_square(positions[lane]);
      Lanes<u32> constants;
      Lanes<u32> factors;
      look_up<kWidth>(F::kCurve.constants, pieces, constants);
      look_up<kWidth>(F::kCurve.factors, pieces, factors);
      write_lanes<u32>(context, op.result(), mask, [&](u32 lane) {
        const Point point =
            F::kCurve.on_piece(constants[lane], factors[lane], positions[lane], squares[lane]);
        const auto value = std::bit_cast<f32>(F::value(arguments[lane], point));
        return to_stored(canonical(F::after(mode, first[lane], last[lane], value)));
      });
    }
  };
};

template <class F>
Semantics on_curve(const Modifiers& modifiers, const Cost& cost) {
  return {.handlers = by_width<OnCurve<F>::template Kernel>(),
          .slots = {result(Type::kFloat), source(Type::kFloat)},
          .cost = cost,
          .mode = modifiers.has("ftz") ? 0 : kScalesSmall | kScalesLarge};
}

// Without `.ftz`, more instructions scale subnormals around the unit.
template <class F>
void add_unary(Table& table, const std::string& name, const Cost& cost, u8 scaling) {
  table.add(name + ".approx{.ftz}.f32", [=](const Modifiers& modifiers) {
    const bool scales = scaling != 0 && !modifiers.has("ftz");
    return on_curve<F>(
        modifiers, scales ? Cost(Unit::kInteger).then(Unit::kFp32, scaling - 1).then(cost) : cost);
  });
}

void define_division(Table& table) {
  table.add("div(.approx|.full){.ftz}.f32", [](const Modifiers& modifiers) {
    const Cost product = Cost(Unit::kSpecial).then(Unit::kFp32);
    const bool flushes = modifiers.has("ftz");
    const Cost cost = modifiers.has("full") ? product.then(Unit::kInteger, 2).beside(Unit::kFp32, 4)
                      : flushes
                          ? product
                          : product.then(Unit::kInteger).then(Unit::kFp32).beside(Unit::kFp32);
    Semantics semantics = flushes ? on_curve<Quotient<true>>(modifiers, cost)
                                  : on_curve<Quotient<false>>(modifiers, cost);
    semantics.slots.push_back(source(Type::kFloat));
    semantics.mode = (flushes ? 0 : kScalesSmall) | (modifiers.has("full") ? kScalesLarge : 0);
    return semantics;
  });
}

// The unit reads and writes only the upper half of a double.
template <bool kIsRoot>
f64 coarse_inverse(f64 x) {
  constexpr s32 kStep = 1 << 20;
  constexpr s32 kTop = 2047 * kStep;
  const auto upper = static_cast<u32>(std::bit_cast<u64>(x) >> 32);
  const auto magnitude = static_cast<s32>(upper & ~kSign);
  const s32 from_one = magnitude - 1023 * kStep;
  const u32 position = from_one << (kIsRoot ? 3 : 4) & (2 * kUnit - 1);
  const u32 digits =
      position == 0 ? 2 * kStep : (kIsRoot ? kInverseRoot : kReciprocal).at(position).high >> 11;
  s32 bits = (1021 - (from_one >> (kIsRoot ? 21 : 20))) * kStep + static_cast<s32>(digits);
  if (bits < kStep || magnitude == kTop) bits = 0;
  const bool is_nan = magnitude > kTop || (kIsRoot && (upper & kSign) != 0 && magnitude >= kStep);
  const u32 result = is_nan ? kCanonicalNan : (magnitude < kStep ? kTop : bits) | (upper & kSign);
  return std::bit_cast<f64>(u64{result} << 32);
}

f64 refined_inverse_root(f64 x) {
  if (!(x > 0) || std::isinf(x)) return with_nans(1 / std::sqrt(x), x);
  const f64 scale = std::isnormal(x) ? 1 : 0x1p27;
  x *= scale * scale;
  const f64 guess = coarse_inverse<true>(x);
  const f64 error = std::fma(x, -(guess * guess), 1);
  return std::fma(std::fma(error, 0.375, 0.5), guess * error, guess) * scale;
}

f32 hyperbolic_tangent(f32 x) {
  constexpr s32 kFirstExponent = 119;
  const s32 exponent = magnitude_of(x) >> 23;
  if (exponent < kFirstExponent || std::isnan(x)) return canonical(x);
  const u32 range = exponent - kFirstExponent;
  if (range >= std::size(kTangentPieceCounts)) return std::copysign(1.F, x);
  const u32 position = (magnitude_of(x) & (kUnit - 1)) * kTangentPieceCounts[range] >> 6;
  const Piece& piece = kTangentPieces[std::accumulate(
      kTangentPieceCounts, kTangentPieceCounts + range, position >> kPlaceBits)];
  const s64 sum = (s64{piece.constant} << 8) + s64{piece.slope} * (position % (1 << kPlaceBits)) +
                  s64{piece.curvature} * rough_square(position);
  const auto scale = std::bit_cast<f32>((std::min(exponent, 126) - 38) * kUnit);
  return std::copysign(truncated(static_cast<f64>(sum)) * scale, x);
}

// The unit truncates to a half as it does to a float.
template <class F>
void add_halves(Table& table, const std::string& half, const std::string& brain, F /*function*/) {
  const auto bind = [](const Modifiers& modifiers) {
    constexpr u32 kIsBrain = 1;
    constexpr u32 kIsPair = 2;
    const std::string_view type = modifiers.types()[0];
    const bool is_pair = type.ends_with("x2");
    return per_lane([](Mode mode, u32 pair) {
             const auto one = [mode](u32 bits) {
               if (mode.has(kIsBrain)) return to_stored(F{}(brain_to_float(bits))) >> 16;
               const f32 value = F{}(half_to_float(bits));
               return value >= 0x1p16F ? kHalf.infinity()
                                       : kHalf.encode(value, exec::Rounding::kZero);
             };
             return one(pair) | (mode.has(kIsPair) ? one(pair >> 16) << 16 : 0);
           })
        .with_mode((type.starts_with("bf") ? kIsBrain : 0) | (is_pair ? kIsPair : 0))
        .costing(is_pair ? Cost(Unit::kSpecial).beside(Unit::kSpecial).then(Unit::kInteger)
                         : Cost(Unit::kSpecial));
  };
  table.since(75);
  table.add(half + "(.f16|.f16x2)", bind);
  table.since(90);
  table.add(brain + "(.bf16|.bf16x2)", bind);
}

const Family kApproximate{[](Table& table) {
  const Cost reduced = Cost(Unit::kFp32).then(Unit::kSpecial);
  add_unary<Exponential>(table, "ex2", Unit::kSpecial, 3);
  add_unary<Logarithm>(table, "lg2", Unit::kSpecial, 3);
  add_unary<Root<false>>(table, "sqrt", Unit::kSpecial, 3);
  add_unary<Root<true>>(table, "rsqrt", Unit::kSpecial, 3);
  add_unary<Reciprocal>(table, "rcp", Unit::kSpecial, 6);
  add_unary<Sine<false>>(table, "sin", reduced, 0);
  add_unary<Sine<true>>(table, "cos", reduced, 0);
  define_division(table);
  table.add("rcp.approx.ftz.f64", Unit::kSpecial,
            per_lane([](f64 a) { return coarse_inverse<false>(a); }));
  table.add("rsqrt.approx.ftz.f64", Unit::kSpecial,
            per_lane([](f64 a) { return coarse_inverse<true>(a); }));
  table.add("rsqrt.approx.f64", Cost(Unit::kSpecial).then(Unit::kFp64, 5).beside(Unit::kInteger, 5),
            per_lane([](f64 a) { return refined_inverse_root(a); }));
  table.since(75);
  table.add("tanh.approx.f32", Unit::kSpecial,
            per_lane([](f32 a) { return hyperbolic_tangent(a); }));
  add_halves(table, "ex2.approx", "ex2.approx.ftz", [](f32 a) {
    return std::bit_cast<f32>(Exponential::value(a, kExponential.at(Exponential::position(a))));
  });
  add_halves(table, "tanh.approx", "tanh.approx", [](f32 a) { return hyperbolic_tangent(a); });
}};

}  // namespace
}  // namespace warpsim::isa
