// Comparison and selection. Every comparison is one of five relations, swapped or inverted.
#include "isa/float/halves.h"
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

enum class Relation : u8 { kEqual, kLess, kLessOrEqual, kDiffer, kUnordered };
enum class Combine : u8 { kAnd, kOr, kXor, kNone };
enum class Truth : u8 { kPredicate, kAllOnes, kSingleOne, kHalfOne, kBrainOne };

struct Comparison {
  bool swaps : 1;
  bool inverts : 1;
  bool flushes : 1;
  bool is_pair : 1;
  Combine combine;
  Truth truth;
  bool is_brain;
};

template <Relation kRelation, class T>
bool holds(T a, T b) {
  if constexpr (kRelation == Relation::kEqual) return a == b;
  if constexpr (kRelation == Relation::kLess) return a < b;
  if constexpr (kRelation == Relation::kLessOrEqual) return a <= b;
  if constexpr (kRelation == Relation::kDiffer) return (a < b) | (b < a);
  if constexpr (kRelation == Relation::kUnordered) return std::isunordered(a, b);
}

LaneMask combined(const Context& context, const MicroOp& op, Combine combine, LaneMask outcome) {
  if (combine == Combine::kNone) return outcome;
  const LaneMask other = context.predicate(op.source(2));
  return combine == Combine::kAnd  ? outcome & other
         : combine == Combine::kOr ? outcome | other
                                   : outcome ^ other;
}

// `second` is the complement, or the outcome for the upper halves.
[[gnu::noinline]] void deliver(Context& context, const MicroOp& op, LaneMask mask, LaneMask first,
                               LaneMask second) {
  const auto comparison = std::bit_cast<Comparison>(op.mode);
  first = combined(context, op, comparison.combine, first);
  second = combined(context, op, comparison.combine, second);
  if (comparison.truth == Truth::kPredicate) {
    context.set_predicate(op.result(), first, mask);
    if (op.result_count > 1) context.set_predicate(op.result(1), second, mask);
    return;
  }
  static constexpr u32 kTrue[] = {0, ~0U, 0x3F80'0000, 0x3C00, 0x3F80};
  const u32 yes = kTrue[static_cast<std::size_t>(comparison.truth)];
  const u32 low = comparison.is_pair ? yes & 0xFFFF : yes;
  const u32 high = comparison.is_pair ? yes << 16 : 0;
  write_lanes<u32>(context, op.result(), mask, [=](u32 lane) {
    return ((first & kLaneBit[lane]) != 0 ? low : 0) | ((second & kLaneBit[lane]) != 0 ? high : 0);
  });
}

template <Relation kRelation, class T, bool kFlush>
void compare(Context& context, const MicroOp& op, LaneMask mask) {
  const auto comparison = std::bit_cast<Comparison>(op.mode);
  const Reader<T> a(context, op, comparison.swaps ? 1 : 0);
  const Reader<T> b(context, op, comparison.swaps ? 0 : 1);
  Stored<T> outcome = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const Stored<T> bit = kLaneBit[lane];
    if constexpr (kFlush) {
      outcome |= bit & -Stored<T>{holds<kRelation>(flushed(a[lane]), flushed(b[lane]))};
    } else {
      outcome |= bit & -Stored<T>{holds<kRelation>(a[lane], b[lane])};
    }
  }
  const LaneMask first = comparison.inverts ? ~outcome : outcome;
  if (comparison.truth == Truth::kPredicate && op.result_count + op.source_count == 3) {
    context.set_predicate(op.result(), first, mask);
  } else {
    deliver(context, op, mask, first, ~first);
  }
}

template <Relation kRelation, u32 kWidth>
void compare_halves(Context& context, const MicroOp& op, LaneMask mask) {
  const auto comparison = std::bit_cast<Comparison>(op.mode);
  FloatPairs values[2];
#pragma GCC unroll 1
  for (u32 i = 0; i < 2; ++i) {
    const u32* words = context.lanes<u32>(op.source(comparison.swaps ? 1 - i : i));
    Halves<kWidth>::unpack(words, comparison.is_brain, values[i]);
    if (comparison.flushes) flush_halves(values[i]);
  }
  LaneMask outcomes[2] = {};
  for (u32 half = 0; half < 2; ++half) {
    LaneMask outcome = 0;
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      outcome |=
          kLaneBit[lane] & -u32{holds<kRelation>(values[0][half][lane], values[1][half][lane])};
    outcomes[half] = comparison.inverts ? ~outcome : outcome;
  }
  deliver(context, op, mask, outcomes[0], comparison.is_pair ? outcomes[1] : ~outcomes[0]);
}

template <Relation kRelation>
struct CompareHalves {
  template <u32 kWidth>
  struct Kernel {
    static constexpr exec::Handler run = compare_halves<kRelation, kWidth>;  // NOLINT(*-naming)
  };
};

struct Half {};

template <class T, bool kFlush, Relation kRelation>
exec::Handlers handlers() {
  if constexpr (std::is_same_v<T, Half>) {
    return by_width<CompareHalves<kRelation>::template Kernel>();
  } else if constexpr (std::is_integral_v<T> && kRelation > Relation::kLess) {
    return {};
  } else {
    return exec::vectorised<compare<kRelation, T, kFlush>>();
  }
}

template <class T, bool kFlush = false>
exec::Handlers handlers(Relation relation) {
  return std::array{
      handlers<T, kFlush, Relation::kEqual>(), handlers<T, kFlush, Relation::kLess>(),
      handlers<T, kFlush, Relation::kLessOrEqual>(), handlers<T, kFlush, Relation::kDiffer>(),
      handlers<T, kFlush, Relation::kUnordered>()}[static_cast<std::size_t>(relation)];
}

struct Operator {
  std::string_view name;
  Relation relation;
  bool swaps;
  bool inverts;
};

constexpr Operator kIntegerOperators[] = {
    {"eq", Relation::kEqual, false, false}, {"ne", Relation::kEqual, false, true},
    {"lt", Relation::kLess, false, false},  {"lo", Relation::kLess, false, false},
    {"gt", Relation::kLess, true, false},   {"hi", Relation::kLess, true, false},
    {"ge", Relation::kLess, false, true},   {"hs", Relation::kLess, false, true},
    {"le", Relation::kLess, true, true},    {"ls", Relation::kLess, true, true}};

constexpr Operator kFloatOperators[] = {
    {"eq", Relation::kEqual, false, false},       {"neu", Relation::kEqual, false, true},
    {"ne", Relation::kDiffer, false, false},      {"equ", Relation::kDiffer, false, true},
    {"lt", Relation::kLess, false, false},        {"geu", Relation::kLess, false, true},
    {"gt", Relation::kLess, true, false},         {"leu", Relation::kLess, true, true},
    {"le", Relation::kLessOrEqual, false, false}, {"gtu", Relation::kLessOrEqual, false, true},
    {"ge", Relation::kLessOrEqual, true, false},  {"ltu", Relation::kLessOrEqual, true, true},
    {"nan", Relation::kUnordered, false, false},  {"num", Relation::kUnordered, false, true}};

Truth truth_of(const std::vector<std::string_view>& types) {
  if (types.size() == 1) return Truth::kPredicate;
  if (types[0] == "f32") return Truth::kSingleOne;
  if (types[0].starts_with("f16")) return Truth::kHalfOne;
  return types[0].starts_with("bf16") ? Truth::kBrainOne : Truth::kAllOnes;
}

template <class T>
std::optional<Semantics> bind_comparison(const Modifiers& modifiers) {
  using Operators = std::span<const Operator>;
  const Operators operators =
      std::is_integral_v<T> ? Operators(kIntegerOperators) : Operators(kFloatOperators);
  const Operator& chosen = *std::ranges::find_if(
      operators, [&](const Operator& each) { return modifiers.has(each.name); });
  const std::vector<std::string_view> types = modifiers.types();
  const Comparison comparison{chosen.swaps,
                              chosen.inverts,
                              modifiers.has("ftz"),
                              types.back().ends_with("x2"),
                              static_cast<Combine>(modifiers.choice({"and", "or", "xor"})),
                              truth_of(types),
                              types.back().starts_with("bf")};

  Semantics semantics{handlers<T>(chosen.relation)};
  if constexpr (std::is_same_v<T, f32>) {
    if (comparison.flushes) semantics.handlers = handlers<f32, true>(chosen.relation);
  }
  semantics.mode = std::bit_cast<u32>(comparison);
  semantics.cost =
      std::is_same_v<T, f64> ? Cost(Unit::kFp64) : Cost(Unit::kInteger, sizeof(T) == 8 ? 2 : 1);
  if (comparison.truth == Truth::kPredicate) {
    semantics.slots = {result(Type::kPredicate), kSecondResult};
  } else {
    semantics.slots = {result(Type::kUnsigned)};
    semantics.cost = semantics.cost.then(Unit::kInteger);
  }
  semantics.slots.insert(semantics.slots.end(), 2, source(kTypeOf<T>));
  if (comparison.combine != Combine::kNone) semantics.slots.push_back(source(Type::kPredicate));
  return semantics;
}

template <class T>
void add_comparisons(Table& table, const std::string& operators, const std::string& types) {
  const std::string middle = operators + "{.and|.or|.xor}";
  table.add("setp" + middle + types, bind_comparison<T>);
  table.add("set" + middle + "(.u16|.s16|.u32|.s32|.f16|.bf16|.f16x2|.bf16x2|.f32)" + types,
            bind_comparison<T>);
}

template <class T>
void select(Context& context, const MicroOp& op, LaneMask mask) {
  const Reader<T> a(context, op, 0);
  const Reader<T> b(context, op, 1);
  const T chosen = context.predicate(op.source(2));
  write_lanes<T>(context, op.result(), mask, [=](u32 lane) {
    const T take_a = (chosen & kLaneBit[lane]) == 0 ? T{0} : ~T{0};
    return b[lane] ^ ((a[lane] ^ b[lane]) & take_a);
  });
}

void define_selection(Table& table) {
  for_types<u16, u32, u64>([&]<class Bits>(Bits, const TypeNames& t) {
    using T = Stored<Bits>;
    const Cost cost = Cost(Unit::kInteger).beside(Unit::kInteger, sizeof(T) / 8);
    const auto add = [&](const std::string& pattern, const Cost& total,
                         const Semantics& semantics) {
      table.add(pattern, [=](const Modifiers& modifiers) {
        Semantics typed = semantics;
        if (modifiers.types()[0][0] == 'f') {
          for (u32 i = 0; i < 3; ++i)
            typed.slots[i].type = sizeof(T) == 8 ? Type::kDouble : Type::kFloat;
        }
        return std::move(typed).with_mode(modifiers.has("ftz") ? 1 : 0).costing(total);
      });
    };
    const Slot value = source(kTypeOf<T>);
    add("selp" + t.any, cost,
        {exec::vectorised<select<T>>(),
         {result(kTypeOf<T>), value, value, source(Type::kPredicate)}});
    add("slct" + t.any + ".s32", cost.then(Unit::kInteger),
        per_lane([](T a, T b, s32 c) { return c >= 0 ? a : b; }));
    add("slct{.ftz}" + t.any + ".f32", cost.then(Unit::kInteger),
        per_lane([](Mode flush, T a, T b, f32 c) {
          return (flush.has(1) ? flushed(c) : c) >= 0 ? a : b;
        }));
  });
}

const Family kCompare{[](Table& table) {
  for_types<u16, u32, u64>([&]<class T>(T, const TypeNames& t) {
    add_comparisons<T>(table, "(.eq|.ne|.lt|.le|.gt|.ge|.lo|.ls|.hi|.hs)",
                       "(" + t.own + "|" + t.bits + ")");
  });
  for_types<s16, s32, s64>([&]<class T>(T, const TypeNames& t) {
    add_comparisons<T>(table, "(.eq|.ne|.lt|.le|.gt|.ge)", t.own);
  });
  const std::string ordered = "(.eq|.ne|.lt|.le|.gt|.ge|.equ|.neu|.ltu|.leu|.gtu|.geu|.num|.nan)";
  add_comparisons<f32>(table, ordered + "{.ftz}", ".f32");
  add_comparisons<f64>(table, ordered, ".f64");
  add_comparisons<Half>(table, ordered + "{.ftz}", "(.f16|.f16x2)");
  define_selection(table);
  table.since(90);
  add_comparisons<Half>(table, ordered, "(.bf16|.bf16x2)");
}};

}  // namespace
}  // namespace warpsim::isa
