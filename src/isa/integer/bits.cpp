// Logic, shifts and bit fields.
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

template <class T>
T low_bits(u32 count) {
  return count >= kBits<T> ? ~T{0} : (T{1} << count) - 1;
}

// PTX clamps the count; C++ leaves a shift by the width or more undefined.
template <class T>
T shift_left(T a, u32 count) {
  return count < kBits<T> ? static_cast<T>(a << count % kBits<T>) : T{0};
}

template <class T>
T shift_right(T a, u32 count) {
  const T shifted = a >> std::min(count, kBits<T> - 1);
  return std::is_signed_v<T> || count < kBits<T> ? shifted : T{0};
}

template <class T>
T extract_field(T a, u32 position, u32 length) {
  using U = std::make_unsigned_t<T>;
  // The 64-bit sequences, unlike the 32-bit ones, do not reduce these to a byte.
  if (sizeof(T) == 4) position %= 256, length %= 256;
  const U kept = low_bits<U>(length);
  const U field = static_cast<U>(shift_right(a, position)) & kept;
  const bool is_negative = std::is_signed_v<T> && (field & ~(kept >> 1)) != 0;
  return static_cast<T>(is_negative ? field | ~kept : field);
}

template <class T>
T insert_field(T field, T base, u32 position, u32 length) {
  if (sizeof(T) == 4) position %= 256, length %= 256;
  const T mask = shift_left(low_bits<T>(length), position);
  return (base & ~mask) | (shift_left(field, position) & mask);
}

u32 nth_set_bit(u32 mask, u32 base, s32 offset) {
  if (offset == 0) return base < 32 && (mask >> base) % 2 != 0 ? base : ~0U;
  if (offset == std::numeric_limits<s32>::min()) return 0;  // as on an H100
  s32 left = std::abs(offset);
  for (u32 at = base; at<32; at += offset> 0 ? 1 : -1) {
    if ((mask >> at) % 2 != 0 && --left == 0) return at;
  }
  return ~0U;
}

u32 look_up(u32 a, u32 b, u32 c, u32 table) {
  u32 value = 0;
  for (u32 row = 0; row < 8; ++row) {
    const u32 term =
        ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
    value |= term & -(table >> row & 1);
  }
  return value;
}

u32 permute(u32 a, u32 b, u32 selectors) {
  u32 value = 0;
  for (u32 i = 0; i < 4; ++i) {
    const u32 selector = selectors >> 4 * i;
    const u32 byte = ((selector & 4) != 0 ? b : a) >> 8 * (selector & 3) & 0xFF;
    value |= ((selector & 8) != 0 ? (byte >> 7) * 0xFF : byte) << 8 * i;
  }
  return value;
}

template <class F>
void combine_predicates(Context& context, const MicroOp& op, LaneMask mask) {
  const LaneMask first = context.predicate(op.source());
  const LaneMask last = context.predicate(op.source(op.source_count - 1));
  context.set_predicate(op.result(), F{}(first, last), mask);
}

template <class F>
void add_logic(Table& table, const std::string& name, F /*function*/) {
  table.add(name + "(.b16|.b32)", Unit::kInteger, lanewise([](u32 a, u32 b) { return F{}(a, b); }));
  table.add(name + ".b64", Cost(Unit::kInteger).beside(Unit::kInteger),
            lanewise([](u64 a, u64 b) { return F{}(a, b); }));
  const Slot predicate = source(Type::kPredicate);
  // Nearly always folded into the comparison that makes an operand.
  table.add(
      name + ".pred", {},
      {exec::scalar(combine_predicates<F>), {result(Type::kPredicate), predicate, predicate}});
}

void define_logic(Table& table) {
  add_logic(table, "and", std::bit_and<>());
  add_logic(table, "or", std::bit_or<>());
  add_logic(table, "xor", std::bit_xor<>());
  const auto invert = [](LaneMask a, LaneMask) { return ~a; };
  table.add("not.pred", {},
            {exec::scalar(combine_predicates<decltype(invert)>),
             {result(Type::kPredicate), source(Type::kPredicate)}});
  table.add("not(.b16|.b32)", Unit::kInteger, lanewise([](u32 a) { return ~a; }));
  table.add("not.b64", {Unit::kInteger, 2}, lanewise([](u64 a) { return ~a; }));
  table.add("lop3.b32", Unit::kInteger,
            lanewise([](u32 a, u32 b, u32 c, u32 truth) { return look_up(a, b, c, truth); }));
  table.add("lop3(.or|.and).b32", [](const Modifiers& modifiers) {
    Semantics semantics = per_lane([](Mode is_and, u32 a, u32 b, u32 c, u32 truth, bool q) {
      const u32 value = look_up(a, b, c, truth);
      return std::pair(value, is_and.has(1) ? value != 0 && q : value != 0 || q);
    });
    semantics.slots[1] = kSecondResult;
    return std::move(semantics).with_mode(modifiers.choice({"or", "and"})).costing(Unit::kInteger);
  });
}

void define_shifts(Table& table) {
  for_types<u16, u32, u64>([&]<class T>(T, const TypeNames& t) {
    using Signed = std::make_signed_t<T>;
    const bool is_wide = sizeof(T) == 8;
    const Cost cost = Cost(Unit::kInteger).beside(Unit::kInteger, is_wide ? 1 : 0);
    table.add("shl" + t.bits, is_wide ? cost : Unit::kAdd,
              lanewise([](T a, u32 n) { return shift_left(a, n); }));
    table.add("shr(" + t.bits + "|" + t.own + ")", cost,
              lanewise([](T a, u32 n) { return shift_right(a, n); }));
    table.add("shr.s" + t.own.substr(2), cost,
              lanewise([](Signed a, u32 n) { return shift_right(a, n); }));
    table.add("cnot" + t.bits, {Unit::kInteger, 2}, per_lane([](T a) -> T { return a == 0; }));
  });
  table.add("shf(.l|.r)(.clamp|.wrap).b32", [](const Modifiers& modifiers) {
    // Left by n is right by 32 - n.
    const auto right = [](u32 low, u32 high, u32 n) {
      return shift_right(low, n) | shift_left(high, 32 - n);
    };
    using Right = decltype(right);
    const Semantics semantics =
        modifiers.has("l") ? lanewise([](Mode mask, u32 low, u32 high, u32 n) {
          return Right{}(low, high, 32 - std::min(n & mask.bits, 32U));
        })
                           : lanewise([](Mode mask, u32 low, u32 high, u32 n) {
                               return Right{}(low, high, std::min(n & mask.bits, 32U));
                             });
    return Semantics(semantics).with_mode(modifiers.has("wrap") ? 31 : ~0U).costing(Unit::kInteger);
  });
}

void define_counts(Table& table) {
  for_types<u32, u64>([&]<class T>(T, const TypeNames& t) {
    const Cost count = Cost(Unit::kSpecial).beside(Unit::kSpecial, sizeof(T) / 8);
    table.add("popc" + t.bits, count.then(Unit::kAdd, sizeof(T) / 8),
              per_lane([](T a) -> u32 { return std::popcount(a); }));
    table.add("clz" + t.bits,
              Cost(Unit::kInteger, sizeof(T) / 8 * 4).then(Unit::kSpecial).then(Unit::kAdd),
              per_lane([](T a) -> u32 { return std::countl_zero(a); }));
    table.add("brev" + t.bits, count, per_lane([](T a) {
                T mask = ~T{0};
                for (u32 width = kBits<T> / 2; width != 0; width /= 2) {
                  mask ^= mask << width;
                  a = (a >> width & mask) | (a << width & ~mask);
                }
                return a;
              }));
    table.add(
        "bfi" + t.bits, {Unit::kInteger, sizeof(T) + 2},
        per_lane([](T a, T b, u32 at, u32 length) { return insert_field(a, b, at, length); }));
  });
  for_types<u32, s32, u64, s64>([&]<class T>(T, const TypeNames& t) {
    table.add("bfe" + t.own, {Unit::kInteger, sizeof(T) / 2 + 3},
              per_lane([](T a, u32 at, u32 length) { return extract_field(a, at, length); }));
    table.add("bfind{.shiftamt}" + t.own, [](const Modifiers& modifiers) {
      return per_lane([](Mode as_shift, T a) -> u32 {
               const auto bits = static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
               if (bits == 0) return ~0U;
               return as_shift.has(1) ? std::countl_zero(bits) : std::bit_width(bits) - 1;
             })
          .with_mode(modifiers.has("shiftamt") ? 1 : 0)
          .costing({Unit::kSpecial, sizeof(T) / 4});
    });
  });
  table.add(
      "fns.b32", Cost(Unit::kSpecial, 6).then(Unit::kInteger, 30),
      per_lane([](u32 mask, u32 base, s32 offset) { return nth_set_bit(mask, base, offset); }));
}

void define_fields(Table& table) {
  for (const auto& [name, mask] : {std::pair(".clamp", ~0U), std::pair(".wrap", 31U)}) {
    const std::string mode = name;
    table.add("bmsk" + mode + ".b32", Unit::kInteger,
              per_lane([](Mode wrap, u32 at, u32 length) {
                return shift_left(low_bits<u32>(length & wrap.bits), at & wrap.bits);
              }).with_mode(mask));
    const u32 wrap_mask = mask;
    for_types<u32, s32>([&]<class T>(T, const TypeNames& t) {
      table.add("szext" + mode + t.own, Unit::kInteger,
                per_lane([](Mode wrap, T a, u32 length) {
                  return extract_field(a, 0, std::min(length & wrap.bits, 32U));
                }).with_mode(wrap_mask));
    });
  }
  table.add("prmt.b32", Unit::kInteger,
            lanewise([](u32 a, u32 b, u32 c) { return permute(a, b, c); }));
  table.add("prmt.b32(.f4e|.b4e|.rc8|.ecl|.ecr|.rc16)", [](const Modifiers& modifiers) {
    return per_lane([](Mode mode, u32 a, u32 b, u32 c) {
             static constexpr u16 kSelectors[][4] = {
                 {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
                 {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
                 {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
             return permute(a, b, kSelectors[mode.bits][c % 4]);
           })
        .with_mode(modifiers.choice({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}))
        .costing(Unit::kInteger);
  });
}

const Family kBitwise{[](Table& table) {
  define_logic(table);
  define_shifts(table);
  define_counts(table);
  define_fields(table);
}};

}  // namespace
}  // namespace warpsim::isa
