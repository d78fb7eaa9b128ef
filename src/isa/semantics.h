// What one form of instruction lowers to: its operands, its meaning and its cost.
#pragma once

#include <optional>
#include <type_traits>
#include <vector>

#include "exec/kernel.h"

namespace warpsim::isa {

using exec::Cost;
using exec::Flow;
using exec::Space;
using exec::Unit;

// As much of an operand's type as lowering needs: its width, and how literals and narrower values
// are brought to it. Values of up to 32 bits live in words whose upper bits mean nothing.
enum class Type : u8 { kPredicate, kUnsigned, kSigned, kFloat, kWide, kDouble };

template <class T>
constexpr Type kTypeOf = std::is_same_v<T, bool>  ? Type::kPredicate
                         : std::is_same_v<T, f32> ? Type::kFloat
                         : std::is_same_v<T, f64> ? Type::kDouble
                         : sizeof(T) == 8         ? Type::kWide
                         : std::is_signed_v<T>    ? Type::kSigned
                                                  : Type::kUnsigned;

constexpr exec::Width width_of(Type type) {
  return type == Type::kPredicate ? exec::Width::kPredicate
         : type >= Type::kWide    ? exec::Width::kWide
                                  : exec::Width::kWord;
}

// One operand, as it is written.
struct Slot {
  enum class Role : u8 {
    kResult,
    kSecondResult,  // the optional p of `d|p`
    kAccumulator,   // a result that is a source too
    kSource,
    kAddress,
    kCoordinates,  // the vector of `[map, {x, y}]`, after that address
    kHint,         // optional, and about caching alone
    kPolicy,       // of `.L2::cache_hint`: the last source, which the handler does not see
    kCarryIn,
    kCarryOut,
  };

  Role role = Role::kSource;
  Type type = Type::kUnsigned;
  u8 count = 1;                       // more than one in { }
  std::optional<u32> default_bits{};  // of a last source that may be left out
};

constexpr Slot result(Type type, u8 count = 1) { return {Slot::Role::kResult, type, count}; }
constexpr Slot accumulator(Type type, u8 count) { return {Slot::Role::kAccumulator, type, count}; }
constexpr Slot source(Type type, u8 count = 1) { return {Slot::Role::kSource, type, count}; }
constexpr Slot optional_source(Type type, u32 bits) { return {Slot::Role::kSource, type, 1, bits}; }
constexpr Slot address(Space space) {
  return {Slot::Role::kAddress, space == Space::kShared ? Type::kUnsigned : Type::kWide};
}
constexpr Slot kSecondResult{Slot::Role::kSecondResult, Type::kPredicate};
constexpr Slot kHint{Slot::Role::kHint};
constexpr Slot kPolicy{Slot::Role::kPolicy, Type::kWide};
constexpr Slot kMemberMask = source(Type::kUnsigned);

// What lowering must respect when it moves or removes the instruction.
enum class Effect : u8 {
  kNone,
  kReadsConstants,  // memory that the kernel does not change
  kReads,
  kWrites,
  kUsesLanes,  // its result depends on which lanes run it together
  kOrders,     // nothing moves across it
};

struct Semantics {
  exec::Handlers handlers{};
  std::vector<Slot> slots{};
  Cost cost{};
  u32 mode = 0;
  Flow flow = Flow::kNext;
  Effect effect = Effect::kNone;
  Space space = Space::kNone;
  u8 access_bytes = 0;  // for each lane
  exec::CacheHints hints{};
  exec::Doubt doubt = exec::Doubt::kNone;
  exec::Rounding rounding = exec::Rounding::kNearest;
  // Makes the results, in a second micro-op, once the first has been let go on.
  exec::Handler finish = nullptr;
  // For a special register that is the same throughout a launch.
  std::optional<exec::Constant> constant{};
  // Where sm_89 and sm_120 have an instruction, and sm_90 a sequence.
  std::optional<Cost> cost_on_ada{};

  Semantics&& costing(const Cost& new_cost) && {
    cost = new_cost;
    return std::move(*this);
  }
  Semantics&& with_mode(u32 new_mode) && {
    mode = new_mode;
    return std::move(*this);
  }
  Semantics&& rounded(exec::Rounding new_rounding) && {
    rounding = new_rounding;
    if (rounding != exec::Rounding::kNearest) flow = Flow::kRounded;
    return std::move(*this);
  }
};

}  // namespace warpsim::isa
