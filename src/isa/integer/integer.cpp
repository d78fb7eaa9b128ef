// Integer arithmetic. Costs follow what ptxas makes of each form for sm_90.
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

template <class T>
Cost halves(Unit unit) {
  return {unit, sizeof(T) == 8 ? 2 : 1};
}

template <class T>
Cost low_product_cost() {
  return sizeof(T) == 8 ? Cost(Unit::kMultiplyWide).beside(Unit::kMultiply, 2).then(Unit::kAdd)
                        : Cost(Unit::kMultiply);
}

template <class T>
Cost high_product_cost() {
  if (sizeof(T) != 8) return Unit::kMultiplyWide;
  return Cost(Unit::kMultiplyWide, 3)
      .beside(Unit::kMultiplyWide)
      .beside(Unit::kAdd, std::is_signed_v<T> ? 13 : 3);
}

// A reciprocal in floating point, refined and corrected in integers.
template <class T>
Cost division_cost() {
  const u8 sign_handling = std::is_signed_v<T> ? 7 : 0;
  if (sizeof(T) == 8) {
    return Cost(Unit::kSpecial, 3)
        .then(Unit::kMultiplyWide, 12)
        .beside(Unit::kMultiply, 14)
        .then(Unit::kInteger, 14)
        .beside(Unit::kAdd, 29 + 2 * sign_handling);
  }
  return Cost(Unit::kSpecial, 3)
      .then(Unit::kMultiplyWide, 2)
      .then(Unit::kMultiply, 2)
      .then(Unit::kCondition, 2)
      .beside(Unit::kInteger)
      .beside(Unit::kAdd, 2)
      .then(Unit::kAdd, 5)
      .then(Unit::kInteger)
      .beside(Unit::kInteger, sign_handling);
}

// Dividing by zero gives all ones.
template <class T>
T quotient(T a, T b) {
  using Unsigned = std::make_unsigned_t<T>;
  const bool negates = std::is_signed_v<T> && b == static_cast<T>(-1);
  const T divisor = b == 0 || negates ? T{1} : b;
  T exact;
  if constexpr (sizeof(T) == 8) {
    exact = a / divisor;
  } else {
    // Exact, and unlike an integer division it vectorises.
    exact = static_cast<T>(static_cast<f64>(a) / static_cast<f64>(divisor));
  }
  return b == 0 ? static_cast<T>(-1) : negates ? static_cast<T>(-static_cast<Unsigned>(a)) : exact;
}

template <class T>
T remainder(T a, T b) {
  using S = Stored<T>;
  return static_cast<T>(b == 0 ? ~S{0} : S(a) - S(quotient(a, b)) * S(b));
}

template <class T>
s64 product24(T a, T b) {
  const auto narrow = [](T value) {
    return s64{static_cast<T>(static_cast<u32>(value) << 8) >> 8};
  };
  return narrow(a) * narrow(b);
}

// Element `index` of a word, of the size and signedness of Part.
template <class Part>
s32 part(u32 word, u32 index) {
  return static_cast<Part>(word >> index * kBits<Part>);
}

template <class T, class F>
u32 on_halves(u32 a, u32 b, F function) {
  const auto half = [&](u32 i) {
    return u32{static_cast<u16>(function(part<T>(a, i), part<T>(b, i)))};
  };
  return half(0) | half(1) << 16;
}

void define_wrapping(Table& table) {
  for_types<u32, u64>([&]<class T>(T, const TypeNames& t) {
    // The low bits of these do not depend on the high ones, so 16-bit forms share them.
    const std::string types = sizeof(T) == 8 ? t.integers : "(.u16|.s16|.u32|.s32)";
    table.add("add" + types, halves<T>(Unit::kAdd), lanewise([](T a, T b) { return a + b; }));
    table.add("sub" + types, halves<T>(Unit::kAdd), lanewise([](T a, T b) { return a - b; }));
    table.add("neg" + types, halves<T>(Unit::kAdd), lanewise([](T a) { return -a; }));
    table.add("mul.lo" + types, low_product_cost<T>(), lanewise([](T a, T b) { return a * b; }));
    table.add("mad.lo" + types, low_product_cost<T>(),
              lanewise([](T a, T b, T c) { return a * b + c; }));
    // Made by lowering: (a << n) + b, and a + b + c.
    table.add("lea" + t.bits, halves<T>(sizeof(T) == 8 ? Unit::kInteger : Unit::kAdd),
              lanewise([](Mode n, T a, T b) { return (a << n.bits) + b; }));
    table.add("add3" + t.bits, halves<T>(Unit::kInteger),
              lanewise([](T a, T b, T c) { return a + b + c; }));
  });
}

void define_by_sign(Table& table) {
  for_types<u16, s16, u32, s32, u64, s64>([&]<class T>(T, const TypeNames& t) {
    using S = Stored<T>;
    const Cost extreme_cost(Unit::kInteger, sizeof(T) == 8 ? 4 : 1);
    table.add("min" + t.own, extreme_cost, lanewise([](T a, T b) { return std::min(a, b); }));
    table.add("max" + t.own, extreme_cost, lanewise([](T a, T b) { return std::max(a, b); }));
    table.add("sad" + t.own, extreme_cost, per_lane([](T a, T b, T c) -> S {
                return S(std::max(a, b)) - S(std::min(a, b)) + S(c);
              }));
    table.add("mad.hi" + t.own, high_product_cost<T>(),
              per_lane([](T a, T b, T c) -> S { return S(high_product(a, b)) + S(c); }));
    if constexpr (std::is_signed_v<T>) {
      table.add("abs" + t.own, extreme_cost, lanewise([](T a) { return a < 0 ? -S(a) : S(a); }));
    }
    const auto add = [&](const char* name, const Cost& cost, auto function) {
      if constexpr (sizeof(T) == 4) {
        table.add(name + t.own, cost, lanewise(function));
      } else {
        table.add(name + t.own, cost, per_lane(function));
      }
    };
    add("mul.hi", high_product_cost<T>(), [](T a, T b) { return high_product(a, b); });
    add("div", division_cost<T>(), [](T a, T b) { return quotient(a, b); });
    add("rem", division_cost<T>(), [](T a, T b) { return remainder(a, b); });
  });
  for_types<u16, s16, u32, s32>([&]<class T>(T, const TypeNames& t) {
    using Wide = Doubled<T>;
    using S = Stored<Wide>;
    const Unit unit = sizeof(T) == 4 ? Unit::kMultiplyWide : Unit::kMultiply;
    table.add("mul.wide" + t.own, unit, lanewise([](T a, T b) { return Wide{a} * b; }));
    table.add("mad.wide" + t.own, unit, lanewise([](T a, T b, S c) { return S(Wide{a} * b) + c; }));
  });
}

void define_saturating(Table& table) {
  const Cost clamp = Cost(Unit::kAdd).then(Unit::kInteger, 3);
  table.add("add.sat.s32", clamp, per_lane([](s32 a, s32 b) { return saturate<s32>(s64{a} + b); }));
  table.add("sub.sat.s32", clamp, per_lane([](s32 a, s32 b) { return saturate<s32>(s64{a} - b); }));
  table.add("mad.hi.sat.s32", clamp.then(Unit::kMultiplyWide), per_lane([](s32 a, s32 b, s32 c) {
              return saturate<s32>(s64{high_product(a, b)} + c);
            }));
  table.add("mad24.hi.sat.s32", clamp.then(Unit::kMultiplyWide), per_lane([](s32 a, s32 b, s32 c) {
              return saturate<s32>((product24(a, b) >> 16) + c);
            }));
}

void define_24_bit(Table& table) {
  for_types<u32, s32>([&]<class T>(T, const TypeNames& t) {
    const Cost cost = Cost(Unit::kInteger).beside(Unit::kInteger).then(Unit::kMultiply);
    for (const auto& [half, shift] : {std::pair(".lo", 0), std::pair(".hi", 16)}) {
      table.add("mul24" + (half + t.own), cost,
                per_lane([](Mode n, T a, T b) {
                  return static_cast<u32>(product24(a, b) >> n.bits);
                }).with_mode(shift));
      table.add("mad24" + (half + t.own), cost,
                per_lane([](Mode n, T a, T b, u32 c) {
                  return static_cast<u32>(product24(a, b) >> n.bits) + c;
                }).with_mode(shift));
    }
  });
}

template <class A, class B>
void define_dot_products(Table& table, const std::string& types) {
  using Half = std::conditional_t<std::is_signed_v<A>, s16, u16>;
  table.add("dp4a" + types, Unit::kMultiply, lanewise([](u32 a, u32 b, u32 sum) {
              for (u32 i = 0; i < 4; ++i) sum += part<A>(a, i) * part<B>(b, i);
              return sum;
            }));
  table.add("dp2a(.lo|.hi)" + types, [](const Modifiers& modifiers) {
    return per_lane([](Mode first, u32 a, u32 b, u32 sum) {
             for (u32 i = 0; i < 2; ++i) sum += part<Half>(a, i) * part<B>(b, first.bits + i);
             return sum;
           })
        .with_mode(modifiers.has("hi") ? 2 : 0)
        .costing(Unit::kMultiply);
  });
}

void define_hopper(Table& table) {
  table.since(90);
  table.add("add(.u16x2|.s16x2)", Unit::kInteger,
            per_lane([](u32 a, u32 b) { return on_halves<u16>(a, b, std::plus<>()); }));
  constexpr u32 kLarger = 1;
  constexpr u32 kRelu = 2;
  static constexpr auto kExtreme = [](Mode mode, s32 a, s32 b) {
    const s32 value = mode.has(kLarger) ? std::max(a, b) : std::min(a, b);
    return mode.has(kRelu) ? std::max(value, 0) : value;
  };
  for (const u32 larger : {0U, kLarger}) {
    const std::string name = larger != 0 ? "max" : "min";
    table.add(name + ".relu.s32", Unit::kInteger, per_lane(kExtreme).with_mode(larger | kRelu));
    for_types<u16, s16>([&]<class T>(T, const TypeNames& t) {
      table.add(name + (std::is_signed_v<T> ? "{.relu}" : "") + t.own + "x2",
                [larger](const Modifiers& modifiers) {
                  return per_lane([](Mode mode, u32 a, u32 b) {
                           return on_halves<T>(
                               a, b, [mode](s32 x, s32 y) { return kExtreme(mode, x, y); });
                         })
                      .with_mode(larger | (modifiers.has("relu") ? kRelu : 0))
                      .costing(Unit::kInteger);
                });
    });
  }
}

const Family kInteger{[](Table& table) {
  define_wrapping(table);
  define_by_sign(table);
  define_saturating(table);
  define_24_bit(table);
  define_dot_products<u8, u8>(table, ".u32.u32");
  define_dot_products<u8, s8>(table, ".u32.s32");
  define_dot_products<s8, u8>(table, ".s32.u32");
  define_dot_products<s8, s8>(table, ".s32.s32");
  define_hopper(table);
}};

}  // namespace
}  // namespace warpsim::isa
