// IEEE arithmetic in single and double precision.
#include "isa/float/formats.h"
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

constexpr std::string_view kOptionalRounding = "{.rn|.rz|.rm|.rp}";
constexpr std::string_view kRounding = "(.rn|.rz|.rm|.rp)";
constexpr u32 kFlush = 1;

f32 flushed_if(Mode mode, f32 value) { return mode.has(kFlush) ? flushed(value) : value; }

struct Multiply : std::multiplies<> {
  static f32 doubled(f32 a, f32 b) { return 2 * a * b; }
};

struct Divide : std::divides<> {
  static f32 doubled(f32 a, f32 b) { return 2 * a / b; }
};

struct Reciprocal {
  f32 operator()(f32 a) const { return 1 / a; }
  static f32 doubled(f32 a) { return 2 / a; }
};

struct Fused {
  f32 operator()(f32 a, f32 b, f32 c) const { return std::fma(a, b, c); }
  static f32 doubled(f32 a, f32 b, f32 c) { return std::fma(2 * a, b, 2 * c); }
};

template <class F, class... Args>
void add_single(Table& table, const std::string& pattern, const Cost& cost) {
  table.add(pattern + ".f32", [cost](const Modifiers& modifiers) {
    Semantics semantics = single_precision<F, Args...>(modifiers);
    if (modifiers.has("sat")) {
      semantics = per_lane([](Mode mode, Args... args) {
                    return to_unit_interval(mode.has(kFlush) ? without_subnormals<F>(args...)
                                                             : F{}(args...));
                  }).with_mode(modifiers.has("ftz") ? kFlush : 0);
    }
    return std::move(semantics).rounded(modifiers.rounding()).costing(cost);
  });
}

void add_double(Table& table, const std::string& pattern, const Cost& cost,
                const Semantics& semantics) {
  table.add(pattern + ".f64", [=](const Modifiers& modifiers) {
    return Semantics(semantics).rounded(modifiers.rounding()).costing(cost);
  });
}

template <class F>
void add_basic(Table& table, std::string name, F /*function*/) {
  name += kOptionalRounding;
  add_single<F, f32, f32>(table, name + "{.ftz}{.sat}", Unit::kFp32);
  add_double(table, name, Unit::kFp64,
             lanewise([](f64 a, f64 b) { return with_nans(F{}(a, b), b, a); }));
}

void define_fused(Table& table) {
  for (std::string name : {"fma", "mad"}) {
    name += name == "mad" ? kOptionalRounding : kRounding;  // old PTX leaves it out
    add_single<Fused, f32, f32, f32>(table, name + "{.ftz}{.sat}", Unit::kFp32);
    add_double(table, name, Unit::kFp64,
               lanewise([](f64 a, f64 b, f64 c) { return with_nans(std::fma(a, b, c), b, c, a); }));
  }
}

// Each is an approximation, Newton steps, and a branch around the rare cases.
void define_iterated(Table& table) {
  const Cost start = Cost(Unit::kFork).then(Unit::kSpecial);
  const Cost skip = Cost().beside(Unit::kBranch).beside(Unit::kJoin);
  const Cost test = Cost(Unit::kCondition).then(Unit::kBranch);
  const Cost quotient = start.beside(Unit::kSpecial).then(Unit::kFp32, 5).then(skip);
  const Cost reciprocal = Cost(Unit::kFork)
                              .then(Unit::kAdd)
                              .then(Unit::kInteger)
                              .then(test)
                              .then(Unit::kSpecial)
                              .then(Unit::kFp32, 3)
                              .beside(Unit::kJoin);
  const Cost square_root = Cost(Unit::kFork)
                               .beside(Unit::kSpecial)
                               .then(Unit::kAdd)
                               .then(test)
                               .then(Unit::kFp32)
                               .beside(Unit::kFp32)
                               .then(Unit::kFp32, 2)
                               .then(Unit::kJoin);
  const Cost wide_quotient = start.beside(Unit::kAdd)
                                 .beside(Unit::kInteger)
                                 .then(Unit::kFp64, 8)
                                 .then(Unit::kFp32)
                                 .then(test)
                                 .then(Unit::kJoin);
  const Cost wide_reciprocal =
      start.beside(Unit::kAdd).beside(Unit::kInteger).then(Unit::kFp64, 5).then(skip);
  const Cost wide_root =
      start.beside(Unit::kAdd, 4).beside(Unit::kInteger, 2).then(Unit::kFp64, 8).then(skip);
  const std::string rounding(kRounding);

  const auto root = [](f32 a) { return std::sqrt(a); };
  add_single<Divide, f32, f32>(table, "div" + rounding + "{.ftz}", quotient);
  add_single<Reciprocal, f32>(table, "rcp" + rounding + "{.ftz}", reciprocal);
  add_single<decltype(root), f32>(table, "sqrt" + rounding + "{.ftz}", square_root);
  add_double(table, "div" + rounding, wide_quotient,
             lanewise([](f64 a, f64 b) { return with_nans(a / b, a, b); }));
  add_double(table, "rcp" + rounding, wide_reciprocal,
             lanewise([](f64 a) { return with_nans(1 / a, a); }));
  add_double(table, "sqrt" + rounding, wide_root,
             lanewise([](f64 a) { return with_nans(std::sqrt(a), a); }));
}

// Free: every arithmetic instruction can negate its operands or take their magnitude.
void define_signs(Table& table) {
  const auto magnitude = [](f32 a) { return std::abs(a); };
  add_single<std::negate<>, f32>(table, "neg{.ftz}", {});
  add_single<decltype(magnitude), f32>(table, "abs{.ftz}", {});
  table.add("neg.f64", {}, lanewise([](f64 a) { return with_nans(-a, a); }));
  table.add("abs.f64", {}, lanewise([](f64 a) { return with_nans(std::abs(a), a); }));
  for_types<f32, f64>([&]<class T>(T, const TypeNames& t) {
    table.add("copysign" + t.own, Unit::kInteger,
              lanewise([](T a, T b) { return std::copysign(b, a); }));
    table.add("testp(.finite|.infinite|.number|.notanumber|.normal|.subnormal)" + t.own,
              [](const Modifiers& modifiers) {
                return per_lane([](Mode test, T a) {
                         const bool is_subnormal = std::fpclassify(a) == FP_SUBNORMAL;
                         // PTX counts zero as normal.
                         return std::array{std::isfinite(a),
                                           std::isinf(a),
                                           !std::isnan(a),
                                           std::isnan(a),
                                           std::isfinite(a) && !is_subnormal,
                                           is_subnormal}[test.bits];
                       })
                    .with_mode(modifiers.choice(
                        {"finite", "infinite", "number", "notanumber", "normal", "subnormal"}))
                    .costing(Unit::kInteger);
              });
  });
}

template <bool kLarger>
void define_extreme(Table& table, const std::string& name) {
  const auto plain = [](f32 a, f32 b) { return extreme(a, b, kLarger); };
  add_single<decltype(plain), f32, f32>(table, name + "{.ftz}", Unit::kInteger);
  table.add(name + ".f64", Cost(Unit::kFp64).then(Unit::kInteger, 2).beside(Unit::kAdd, 4),
            lanewise([](f64 a, f64 b) {
              const f64 value = extreme(a, b, kLarger);
              return std::isnan(value) ? quieted(value) : value;
            }));
  const auto modified = [](const Modifiers& modifiers) {
    return per_lane([](Mode mode, f32 a, f32 b) {
             return canonical(Extreme::of(mode, flushed_if(mode, a), flushed_if(mode, b)));
           })
        .with_mode(Extreme::mode(modifiers, kLarger) | (modifiers.has("ftz") ? kFlush : 0))
        .costing(Unit::kInteger);
  };
  table.since(80);
  table.add(name + "{.ftz}.NaN.f32", modified);
  table.since(86);
  table.add(name + "{.ftz}{.NaN}.xorsign.abs.f32", modified);
  table.since(0);
}

// Two floats to a wide register. sm_120 does them one after the other.
template <class F, class... Pairs>
void add_paired(Table& table, const std::string& pattern) {
  table.add(pattern + "{.ftz}.f32x2", [](const Modifiers& modifiers) {
    return lanewise([](Mode mode, Pairs... pairs) {
             const auto half = [&](u32 shift) -> u64 {
               const auto of = [shift](u64 pair) {
                 return std::bit_cast<f32>(static_cast<u32>(pair >> shift));
               };
               return to_stored(canonical(mode.has(kFlush) ? without_subnormals<F>(of(pairs)...)
                                                           : F{}(of(pairs)...)));
             };
             return half(32) << 32 | half(0);
           })
        .with_mode(modifiers.has("ftz") ? kFlush : 0)
        .rounded(modifiers.rounding())
        .costing(Cost(Unit::kFp32).beside(Unit::kFp32));
  });
}

// The factors, or the first term, have 16 bits.
void define_mixed(Table& table) {
  constexpr u32 kIsBrain = 1;
  constexpr u32 kSaturates = 2;
  constexpr u32 kSubtracts = 4;
  static constexpr auto kWidened = [](Mode mode, u32 bits) {
    return mode.has(kIsBrain) ? brain_to_float(bits) : half_to_float(bits);
  };
  static constexpr auto kFinished = [](Mode mode, f32 value) {
    return mode.has(kSaturates) ? to_unit_interval(value) : canonical(value);
  };
  const auto add = [&table](const std::string& pattern, u32 mode, const Semantics& semantics) {
    table.add(pattern + "{.sat}.f32(.f16|.bf16)", [=](const Modifiers& modifiers) {
      return Semantics(semantics)
          .with_mode(mode | (modifiers.has("bf16") ? kIsBrain : 0) |
                     (modifiers.has("sat") ? kSaturates : 0))
          .rounded(modifiers.rounding())
          .costing(Unit::kFp32);
    });
  };
  const Semantics sum = per_lane([](Mode mode, u32 a, f32 c) {
    return kFinished(mode, kWidened(mode, a) + (mode.has(kSubtracts) ? -c : c));
  });
  add("add" + std::string(kOptionalRounding), 0, sum);
  add("sub" + std::string(kOptionalRounding), kSubtracts, sum);
  add("fma" + std::string(kRounding), 0, per_lane([](Mode mode, u32 a, u32 b, f32 c) {
        return kFinished(mode, std::fma(kWidened(mode, a), kWidened(mode, b), c));
      }));
}

void define_blackwell(Table& table) {
  constexpr u32 kMagnitudes = 2;
  const std::string rounding(kOptionalRounding);
  table.since(100);
  add_paired<std::plus<>, u64, u64>(table, "add" + rounding);
  add_paired<std::minus<>, u64, u64>(table, "sub" + rounding);
  add_paired<Multiply, u64, u64>(table, "mul" + rounding);
  add_paired<Fused, u64, u64, u64>(table, "fma" + std::string(kRounding));
  define_mixed(table);
  for (const bool is_larger : {false, true}) {
    table.add(std::string(is_larger ? "max" : "min") + "{.ftz}{.NaN}{.abs}.f32",
              [is_larger](const Modifiers& modifiers) {
                return per_lane([](Mode mode, f32 a, f32 b, f32 c) {
                         const auto given = [mode](f32 value) {
                           return flushed_if(mode, mode.has(kMagnitudes) ? std::abs(value) : value);
                         };
                         return canonical(
                             Extreme::of(mode, Extreme::of(mode, given(a), given(b)), given(c)));
                       })
                    .with_mode(Extreme::mode(modifiers, is_larger) |
                               (modifiers.has("ftz") ? kFlush : 0) |
                               (modifiers.has("abs") ? kMagnitudes : 0))
                    .costing({Unit::kInteger, 2});
              });
  }
}

const Family kFloating{[](Table& table) {
  add_basic(table, "add", std::plus<>());
  add_basic(table, "sub", std::minus<>());
  add_basic(table, "mul", Multiply());
  define_fused(table);
  define_iterated(table);
  define_signs(table);
  define_extreme<false>(table, "min");
  define_extreme<true>(table, "max");
  define_blackwell(table);
}};

}  // namespace
}  // namespace warpsim::isa
