// Atomics and reductions.
#include <cstring>

#include "isa/float/formats.h"
#include "isa/memory/updates.h"
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

using Apply = void (*)(const exec::OrderedUpdate&);

constexpr u32 kIsIntegerAdd = 1;
constexpr u32 kIsSystemWide = 2;
// Nothing but its results waits for it: it acquires nothing, and its operands are copied.
constexpr u32 kOverlaps = 4;

bool all_equal(const Lanes<u64>& values, LaneMask lanes, u64 value) {
  u64 differences = 0;
  for (const u32 lane : SetBits(lanes)) differences |= values[lane] ^ value;
  return differences == 0;
}

// The assembler sums a warp's additions to one address, and shared memory can count increments.
bool merges_lanes(const MicroOp& op, const exec::OrderedUpdate& update, LaneMask mask) {
  if ((op.mode & kIsIntegerAdd) == 0) return false;
  return all_equal(update.addresses, mask, update.addresses[std::countr_zero(mask)]) ||
         (op.space == Space::kShared && op.result_count == 0 &&
          all_equal(update.operands, mask, 1));
}

// The lanes in shared memory take effect at once.
void deliver(Context& context, const MicroOp& op, exec::OrderedUpdate& update, LaneMask mask,
             LaneMask global, Apply in_global, Apply in_shared) {
  if (global != mask) {
    update.lanes = mask & ~global;
    update.is_shared_with_host = false;
    in_shared(update);
  }
  if (global != 0) {
    update.lanes = global;
    update.apply = in_global;
    update.is_shared_with_host = (op.mode & kIsSystemWide) != 0;
    submit_update(context, update, (op.mode & kOverlaps) != 0);
  }
}

[[gnu::noinline]] void run_atomic(Context& context, const MicroOp& op, LaneMask mask, u32 bytes,
                                  Apply in_global, Apply in_shared) {
  exec::OrderedUpdate update;
  exec::load_addresses(context, op, update.addresses);
  if (exec::must_hold(context, update.addresses[std::countr_zero(mask)])) return;
  read_widened(context, op.source(1), update.operands);
  read_widened(context, op.source(op.source_count - 1), update.comparands);
  if (op.result_count != 0) update.results = context.lanes<u32>(op.result());

  const bool merges = context.trace != nullptr && merges_lanes(op, update, mask);
  const exec::Access access{op.space, bytes,
                            merges ? exec::Intent::kMergedUpdate : exec::Intent::kUpdate};
  const LaneMask global = exec::resolve(context, op, access, mask, update.addresses).global;
  deliver(context, op, update, mask, global, in_global, in_shared);
}

// Each element is atomic by itself.
[[gnu::noinline]] void run_vector(Context& context, const MicroOp& op, LaneMask mask, u32 bytes,
                                  Apply apply) {
  const u32 count = op.source_count - 1;
  Lanes<u64> operands[8];
  for (u32 i = 0; i < count; ++i) read_widened(context, op.source(1 + i), operands[i]);
  exec::OrderedUpdate update{};
  exec::load_addresses(context, op, update.addresses);
  if (exec::must_hold(context, update.addresses[std::countr_zero(mask)])) return;
  const exec::Access access{op.space, count * bytes, exec::Intent::kUpdate};
  const LaneMask global = exec::resolve(context, op, access, mask, update.addresses).global;
  for (u32 i = 0; i < count; ++i) {
    update.operands = operands[i];
    if (op.result_count != 0) update.results = context.lanes<u32>(op.result(i));
    deliver(context, op, update, mask, global, apply, apply);
    for (u64& address : update.addresses) address += bytes;
  }
}

template <class T, class F>
void vector_atomic(Context& context, const MicroOp& op, LaneMask mask) {
  run_vector(context, op, mask, sizeof(T), apply_update<T, F>);
}

// A 128-bit exchange has more operands than an update can carry. So the update holds where their
// registers are, and the warp waits for it.
struct QuadRegisters {
  u64* results[2];
  const u64* expected[2];  // null if the exchange is unconditional
  const u64* next[2];
};

void exchange_quads(const exec::OrderedUpdate& update) {
  QuadRegisters registers;
  std::memcpy(&registers, update.operands.data(), sizeof registers);
  for (const u32 lane : SetBits(update.lanes)) {
    const auto joined = [lane](const u64* const* halves) {
      return u128{halves[1][lane]} << 64 | halves[0][lane];
    };
    auto* place = reinterpret_cast<u128*>(exec::host_pointer(update.addresses[lane]));
    const bool compares = registers.expected[0] != nullptr;
    u128 old = compares ? joined(registers.expected) : *place;
    for (u128 assumed = ~old; assumed != old;) {
      assumed = old;
      old = __sync_val_compare_and_swap(place, assumed, joined(registers.next));
      if (compares) break;
    }
    for (u32 half = 0; half < 2 && registers.results[0] != nullptr; ++half)
      registers.results[half][lane] = old >> 64 * half;
  }
}

void quad_atomic(Context& context, const MicroOp& op, LaneMask mask) {
  QuadRegisters registers{};
  for (u32 half = 0; half < 2; ++half) {
    if (op.result_count != 0) registers.results[half] = context.lanes<u64>(op.result(half));
    if (op.source_count == 5) registers.expected[half] = context.lanes<u64>(op.source(1 + half));
    registers.next[half] = context.lanes<u64>(op.source(op.source_count - 2 + half));
  }
  exec::OrderedUpdate update{};
  std::memcpy(update.operands.data(), &registers, sizeof registers);
  update.results = context.lanes<u64>(op.operands[0]);  // only to make the warp wait
  exec::load_addresses(context, op, update.addresses);
  if (exec::must_hold(context, update.addresses[std::countr_zero(mask)])) return;
  const exec::Access access{op.space, sizeof(u128), exec::Intent::kUpdate};
  const LaneMask global = exec::resolve(context, op, access, mask, update.addresses).global;
  deliver(context, op, update, mask, global, exchange_quads, exchange_quads);
}

template <class T, class F, class InShared>
void atomic(Context& context, const MicroOp& op, LaneMask mask) {
  run_atomic(context, op, mask, sizeof(T), apply_update<T, F>, apply_update<T, InShared>);
}

struct Operation {
  std::string modifiers;
  Type type;
  u8 bytes;  // of one element
  exec::Handler handler;
};

std::optional<Semantics> bind(const Operation& operation, const Modifiers& modifiers,
                              bool has_result) {
  const u8 count = modifiers.has("b128") ? 2 : 1 << (modifiers.choice({"v2", "v4", "v8"}) + 1) % 4;
  const u8 bytes = count * operation.bytes;
  const Space space = modifiers.space();
  if (bytes > 16 || (count > 1 && space == Space::kShared && !modifiers.has("b128")))
    return std::nullopt;
  const bool adds = modifiers.has("add");
  const bool is_float = modifiers.types()[0].find('f') != std::string_view::npos;
  Semantics semantics{
      .handlers = exec::scalar(operation.handler),
      .slots = {address(space), source(operation.type, count)},
      .cost = Unit::kAtomic,
      .mode = (adds && !is_float ? kIsIntegerAdd : 0) | (modifiers.has("sys") ? kIsSystemWide : 0),
      .flow = Flow::kSignal,
      .effect = Effect::kOrders,
      .space = space,
      .access_bytes = bytes};
  if (has_result) {
    semantics.slots.insert(semantics.slots.begin(), result(operation.type, count));
    if (modifiers.choice({"acquire", "acq_rel", "b128"}) == 3) semantics.mode |= kOverlaps;
    semantics.flow = modifiers.has("cas") || modifiers.has("exch") ? Flow::kPoll : Flow::kOrdered;
  } else if (space == Space::kShared && adds) {
    // Nobody can tell the order of additions until a barrier, so the warp may run ahead.
    semantics.flow = Flow::kNext;
  }
  if (modifiers.has("cas")) semantics.slots.push_back(source(operation.type, count));
  semantics.slots.push_back(kHint);
  if (modifiers.has("L2::cache_hint")) semantics.doubt = exec::Doubt::kIgnoredHint;
  const bool swaps = modifiers.has("cas") || modifiers.has("exch");
  if (space == Space::kShared && (is_float || operation.bytes == 8) && !swaps) {
    // The last trip of a compare-and-swap loop. `repeat_atomics` adds those that fail.
    semantics.cost = Cost(Unit::kShuffle)
                         .then(Unit::kFp32)
                         .then(Unit::kCondition)
                         .then(Unit::kBranch)
                         .then(Unit::kAtomic);
  }
  return semantics;
}

// Lowering makes `red` of any atomic whose result is unused, so it has every operation.
void add(Table& table, const Operation& operation) {
  const std::string rest =
      "{.relaxed|.acquire|.release|.acq_rel}{.cta|.cluster|.gpu|.sys}"
      "{.global|.shared|.shared::cta|.shared::cluster}{.L2::cache_hint}" +
      operation.modifiers;
  table.add("atom" + rest, [operation](const Modifiers& m) { return bind(operation, m, true); });
  table.add("red" + rest, [operation](const Modifiers& m) { return bind(operation, m, false); });
}

// The functions see the bits of `T`.
template <class T, class F, class InShared = F>
void add(Table& table, const std::string& modifiers, F /*function*/, InShared /*function*/ = {}) {
  add(table, {modifiers, kTypeOf<T>, sizeof(T),
              atomic<std::conditional_t<sizeof(T) == 2, u16, Stored<T>>, F, InShared>});
}

template <class T, class F>
void add_vector(Table& table, const std::string& modifiers, F /*function*/) {
  using Bits = std::conditional_t<sizeof(T) == 2, u16, u32>;
  add(table, {(sizeof(T) == 2 ? "(.v2|.v4|.v8)" : "(.v2|.v4)") + modifiers, kTypeOf<T>, sizeof(T),
              vector_atomic<Bits, F>});
}

// `F` on each f16 or bf16 of a T.
template <bool kIsBrain, class F>
struct OnHalves {
  template <class T>
  T operator()(T old, T operand, T /*unused*/) const {
    const auto one = [&](u32 shift) {
      if (kIsBrain)
        return float_to_brain(F{}(brain_to_float(old >> shift), brain_to_float(operand >> shift)));
      return float_to_half(F{}(half_to_float(old >> shift), half_to_float(operand >> shift)));
    };
    return one(0) | (sizeof(T) == 4 ? one(16) << 16 : 0);
  }
};

template <bool kIsBrain>
void define_halves(Table& table, const std::string& type) {
  table.since(kIsBrain ? 90 : 70);
  add<u16>(table, ".add.noftz" + type, OnHalves<kIsBrain, std::plus<>>());
  table.since(kIsBrain ? 90 : 0);
  add<u32>(table, ".add.noftz" + type + "x2", OnHalves<kIsBrain, std::plus<>>());
  table.since(90);
  const auto add_vectors = [&]<class F>(const std::string& name, F) {
    add_vector<u16>(table, name + ".noftz" + type, OnHalves<kIsBrain, F>());
    add_vector<u32>(table, name + ".noftz" + type + "x2", OnHalves<kIsBrain, F>());
  };
  add_vectors(".add", std::plus<>());
  add_vectors(".min", [](f32 a, f32 b) { return extreme(a, b, false); });
  add_vectors(".max", [](f32 a, f32 b) { return extreme(a, b, true); });
}

void define_floating(Table& table) {
  // L2 flushes subnormals; the loop that stands in for it in shared memory does not.
  const auto in_l2 = [](u32 old, u32 a, u32) {
    return to_stored(
        canonical(flushed(flushed(from_stored<f32>(old)) + flushed(from_stored<f32>(a)))));
  };
  add<f32>(table, ".add.f32", in_l2, [](u32 old, u32 a, u32) {
    return to_stored(canonical(from_stored<f32>(old) + from_stored<f32>(a)));
  });
  // L2 also passes on a NaN as it is.
  add<f64>(
      table, ".add.f64",
      [](u64 old, u64 a, u64) {
        const auto x = from_stored<f64>(old);
        const auto y = from_stored<f64>(a);
        return std::isnan(y) ? a : std::isnan(x) ? old : to_stored(with_nans(x + y, x));
      },
      [](u64 old, u64 a, u64) {
        const auto x = from_stored<f64>(old);
        const auto y = from_stored<f64>(a);
        return to_stored(with_nans(x + y, x, y));
      });
  define_halves<false>(table, ".f16");
  define_halves<true>(table, ".bf16");
  table.since(90);
  add_vector<f32>(table, ".add.f32", in_l2);
}

const Family kAtomic{[](Table& table) {
  for_types<u32, u64>([&]<class T>(T, const TypeNames& t) {
    add<T>(table, ".add" + t.integers, [](T old, T a, T) { return old + a; });
    add<T>(table, ".and" + t.bits, [](T old, T a, T) { return old & a; });
    add<T>(table, ".or" + t.bits, [](T old, T a, T) { return old | a; });
    add<T>(table, ".xor" + t.bits, [](T old, T a, T) { return old ^ a; });
    add<T>(table, ".exch" + t.bits, [](T, T a, T) { return a; });
  });
  for_types<u16, u32, u64>([&]<class T>(T, const TypeNames& t) {
    add<T>(table, ".cas" + t.bits,
           [](T old, T expected, T next) { return old == expected ? next : old; });
  });
  for_types<u32, s32, u64, s64>([&]<class T>(T, const TypeNames& t) {
    using U = Stored<T>;
    add<T>(table, ".min" + t.own, [](U old, U a, U) { return std::min<T>(old, a); });
    add<T>(table, ".max" + t.own, [](U old, U a, U) { return std::max<T>(old, a); });
  });
  add<u32>(table, ".inc.u32", [](u32 old, u32 limit, u32) { return old >= limit ? 0 : old + 1; });
  add<u32>(table, ".dec.u32",
           [](u32 old, u32 limit, u32) { return old == 0 || old > limit ? limit : old - 1; });
  define_floating(table);
  add(table, {"(.exch|.cas).b128", Type::kWide, sizeof(u64), quad_atomic});
}};

}  // namespace
}  // namespace warpsim::isa
