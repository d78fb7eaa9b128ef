// Turns a function of one lane's values into a micro-op. The lane loop, the mask and operand access
// are written here once, and the operand types come from the function.
#pragma once

#include <bit>
#include <span>
#include <tuple>
#include <utility>

#include "exec/context.h"
#include "isa/table.h"

namespace warpsim::isa {

using exec::Context;
using exec::kAllLanes;
using exec::kLaneBit;
using exec::kWarpSize;
using exec::LaneMask;
using exec::Lanes;
using exec::MicroOp;
using exec::SetBits;

// As a function's first parameter, it receives Semantics::mode.
struct Mode {
  u32 bits;

  [[nodiscard]] bool has(u32 flag) const { return (bits & flag) != 0; }
};

// How a register holds a T.
template <class T>
using Stored = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T>
T from_stored(Stored<T> bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
Stored<T> to_stored(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<Stored<T>>(value);
  } else {
    return static_cast<Stored<T>>(value);
  }
}

template <class T>
class Reader {
 public:
  Reader(const Context& context, exec::Operand source) : lanes_(context.lanes<Stored<T>>(source)) {}
  Reader(const Context& context, const MicroOp& op, u32 source)
      : Reader(context, op.source(source)) {}
  T operator[](u32 lane) const { return from_stored<T>(lanes_[lane]); }

 private:
  const Stored<T>* lanes_;
};

template <>
class Reader<bool> {
 public:
  Reader(const Context& context, exec::Operand source) : bits_(context.predicate(source)) {}
  Reader(const Context& context, const MicroOp& op, u32 source)
      : Reader(context, op.source(source)) {}
  bool operator[](u32 lane) const { return (bits_ & kLaneBit[lane]) != 0; }

 private:
  LaneMask bits_;
};

template <>
class Reader<Mode> {
 public:
  explicit Reader(const MicroOp& op) : mode_{op.mode} {}
  Mode operator[](u32 /*lane*/) const { return mode_; }

 private:
  Mode mode_;
};

template <class T>
void write_lane(const Context& context, exec::Operand result, u32 lane, T value) {
  if constexpr (std::is_same_v<T, bool>) {
    context.set_predicate(result, value ? kAllLanes : 0, kLaneBit[lane]);
  } else {
    context.lanes<Stored<T>>(result)[lane] = to_stored(value);
  }
}

// Sets the masked lanes of a register to `value(lane)`, which it calls for all lanes and which may
// read the same lane of that register.
template <class S, class Value>
void write_lanes(const Context& context, exec::Operand result, LaneMask mask, Value value) {
  S* const some = reinterpret_cast<S*>(context.scratch.data());
  S* const target = context.lanes<S>(result);
  S* const out = mask == kAllLanes ? target : some;
#pragma GCC ivdep
  for (u32 lane = 0; lane < kWarpSize; ++lane) out[lane] = value(lane);
  if (mask != kAllLanes) [[unlikely]]
    exec::blend(target, some, mask);
}

// Calls `use` with a size of 1, 2, 4 or 8 bytes as a constant, so that its copies are single moves.
template <class Use>
void with_constant_size(u32 bytes, Use use) {
  if (bytes == 4) return use(std::integral_constant<u32, 4>());
  if (bytes == 8) return use(std::integral_constant<u32, 8>());
  if (bytes == 2) return use(std::integral_constant<u32, 2>());
  use(std::integral_constant<u32, 1>());
}

Semantics make_lanewise(const exec::Handlers& handlers, std::span<const Type> results,
                        std::span<const Type> sources);

namespace detail {

template <class R>
inline constexpr std::array kResultTypes{kTypeOf<R>};
template <class R, std::size_t N>
inline constexpr auto kResultTypes<std::array<R, N>> = [] {
  std::array<Type, N> types{};
  types.fill(kTypeOf<R>);
  return types;
}();
template <class R, class S>
inline constexpr std::array kResultTypes<std::pair<R, S>>{kTypeOf<R>, kTypeOf<S>};

template <class F, class Signature = decltype(&F::operator())>
struct LaneFunction;

template <class F, class R, class... A>
struct LaneFunction<F, R (F::*)(A...) const> {
  static constexpr u32 kModes = (std::is_same_v<A, Mode> + ...);
  static constexpr std::array kParameterTypes{kTypeOf<A>...};

  template <class T>
  static Reader<T> reader(const Context& context, const MicroOp& op, u32 operand) {
    if constexpr (std::is_same_v<T, Mode>) {
      return Reader<Mode>(op);
    } else {
      return {context, op.operands[operand]};
    }
  }

  template <std::size_t... I>
  static auto bind(const Context& context, const MicroOp& op, u32 results,
                   std::index_sequence<I...> /*all*/) {
    return [... readers = reader<A>(context, op, results + u32{I} - kModes)](u32 lane) {
      return F{}(readers[lane]...);
    };
  }

  static void all_lanes(Context& context, const MicroOp& op, LaneMask mask) {
    const auto function = bind(context, op, 1, std::index_sequence_for<A...>{});
    write_lanes<Stored<R>>(context, op.result(), mask,
                           [function](u32 lane) { return to_stored(function(lane)); });
  }

  static void each_lane(Context& context, const MicroOp& op, LaneMask mask) {
    const auto function = bind(context, op, op.result_count, std::index_sequence_for<A...>{});
    for (const u32 lane : SetBits(mask)) {
      if constexpr (std::is_arithmetic_v<R>) {
        write_lane(context, op.result(), lane, function(lane));
      } else {
        u32 index = 0;
        const auto write = [&](auto value) {
          if (index < op.result_count) write_lane(context, op.result(index++), lane, value);
        };
        std::apply([&](auto... values) { (write(values), ...); }, function(lane));
      }
    }
  }

  static Semantics describe(const exec::Handlers& handlers) {
    return make_lanewise(handlers, kResultTypes<R>, std::span(kParameterTypes).subspan(kModes));
  }
};

}  // namespace detail

// Vectorised for each back end. The function also sees the leftovers in inactive lanes.
template <class F>
Semantics lanewise(F /*function*/) {
  using Function = detail::LaneFunction<F>;
  return Function::describe(exec::vectorised<&Function::all_lanes>());
}

// One active lane at a time, for rare forms. It may return a pair or an array of results.
template <class F>
Semantics per_lane(F /*function*/) {
  using Function = detail::LaneFunction<F>;
  return Function::describe(exec::scalar(&Function::each_lane));
}

// Gives a form other slots than its function suggests.
Semantics with_slots(Semantics semantics, std::vector<Slot> slots);

}  // namespace warpsim::isa
