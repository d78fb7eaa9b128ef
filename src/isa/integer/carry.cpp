// Extended-precision integer arithmetic. The carry flag is a predicate that nobody names.
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

template <class U>
std::pair<U, bool> add_with_carry(U a, U b, bool carry) {
  const u128 sum = u128{a} + b + (carry ? 1 : 0);
  return {static_cast<U>(sum), sum >> kBits<U> != 0};
}

// `function` returns the result and the flag, and takes the flag last.
template <class F>
void add_pair(Table& table, const std::string& name, const std::string& rest, const Cost& cost,
              bool flag_when_absent, F function) {
  const auto bind = [=](bool reads_flag) {
    return [=](const Modifiers& modifiers) {
      Semantics semantics = per_lane(function).costing(cost);
      semantics.slots[1].role =
          modifiers.has("cc") ? Slot::Role::kCarryOut : Slot::Role::kSecondResult;
      if (reads_flag) {
        semantics.slots.back().role = Slot::Role::kCarryIn;
      } else {
        semantics.slots.back().default_bits = flag_when_absent;
      }
      return semantics;
    };
  };
  table.add(name + ".cc" + rest, bind(false));
  table.add(name + "c{.cc}" + rest, bind(true));
}

const Family kCarry{[](Table& table) {
  for_types<u32, u64>([&]<class U>(U, const TypeNames& t) {
    const Cost add(Unit::kInteger, sizeof(U) / 4);
    add_pair(table, "add", t.integers, add, false,
             [](U a, U b, bool carry) { return add_with_carry(a, b, carry); });
    // The hardware adds the complement, so its flag after a subtraction means "no borrow".
    add_pair(table, "sub", t.integers, add, true,
             [](U a, U b, bool carry) { return add_with_carry<U>(a, ~b, carry); });
    add_pair(table, "mad", ".lo" + t.integers, add.then(Unit::kMultiply, sizeof(U) / 2 - 1), false,
             [](U a, U b, U c, bool carry) { return add_with_carry<U>(a * b, c, carry); });
  });
  for_types<u32, s32, u64, s64>([&]<class T>(T, const TypeNames& t) {
    using U = std::make_unsigned_t<T>;
    const Cost cost =
        Cost(Unit::kMultiplyWide, sizeof(T) == 8 ? 4 : 1).then(Unit::kInteger, sizeof(T) / 4);
    add_pair(table, "mad", ".hi" + t.own, cost, false, [](T a, T b, U c, bool carry) {
      return add_with_carry<U>(high_product(a, b), c, carry);
    });
  });
}};

}  // namespace
}  // namespace warpsim::isa
