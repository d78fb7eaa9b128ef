// Atomics and reductions.
#include "isa/formats.h"
#include "isa/numbers.h"
#include "isa/updates.h"

namespace warpsim::isa {
namespace {

using Apply = void (*)(const exec::OrderedUpdate&);

constexpr u32 kIsIntegerAdd = 1;
constexpr u32 kIsSystemWide = 2;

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

[[gnu::noinline]] void run_atomic(Context& context, const MicroOp& op, LaneMask mask, u32 bytes,
                                  Apply in_global, Apply in_shared) {
  exec::OrderedUpdate update;
  exec::load_addresses(context, op, update.addresses);
  read_widened(context, op.source(1), update.operands);
  read_widened(context, op.source(op.source_count - 1), update.comparands);
  if (op.result_count != 0) update.results = context.lanes<u32>(op.result());

  const bool merges = context.trace != nullptr && merges_lanes(op, update, mask);
  const exec::Access access{op.space, bytes,
                            merges ? exec::Intent::kMergedUpdate : exec::Intent::kUpdate};
  const LaneMask global = exec::resolve(context, op, access, mask, update.addresses).global;
  if (global != mask) {
    update.lanes = mask & ~global;
    in_shared(update);
  }
  if (global != 0) {
    update.lanes = global;
    update.apply = in_global;
    update.is_shared_with_host = (op.mode & kIsSystemWide) != 0;
    submit_update(context, update);
  }
}

template <class T, class F, class InShared>
void atomic(Context& context, const MicroOp& op, LaneMask mask) {
  run_atomic(context, op, mask, sizeof(T), apply_update<T, F>, apply_update<T, InShared>);
}

struct Operation {
  std::string modifiers;
  Type type;
  u8 bytes;
  exec::Handler handler;
};

Semantics bind(const Operation& operation, const Modifiers& modifiers, bool has_result) {
  const Space space = modifiers.space();
  const bool adds = modifiers.has("add");
  const bool is_float = modifiers.types()[0].find('f') != std::string_view::npos;
  Semantics semantics{
      .handlers = exec::scalar(operation.handler),
      .slots = {address(space), source(operation.type)},
      .cost = Unit::kAtomic,
      .mode = (adds && !is_float ? kIsIntegerAdd : 0) | (modifiers.has("sys") ? kIsSystemWide : 0),
      .flow = Flow::kSignal,
      .effect = Effect::kOrders,
      .space = space,
      .access_bytes = operation.bytes};
  if (has_result) {
    semantics.slots.insert(semantics.slots.begin(), result(operation.type));
    semantics.flow = modifiers.has("cas") || modifiers.has("exch") ? Flow::kPoll : Flow::kOrdered;
  } else if (space == Space::kShared && adds) {
    // Nobody can tell the order of additions until a barrier, so the warp may run ahead.
    semantics.flow = Flow::kNext;
  }
  if (modifiers.has("cas")) semantics.slots.push_back(source(operation.type));
  semantics.slots.push_back(kHint);
  if (space == Space::kShared && (is_float || operation.bytes == 8)) {
    // A compare-and-swap loop.
    semantics.cost = Cost(Unit::kShuffle)
                         .then(Unit::kFp32)
                         .beside(Unit::kInteger, 3)
                         .then(Unit::kBranch)
                         .then(Unit::kAtomic);
  }
  return semantics;
}

// Lowering makes `red` of any atomic whose result is unused, so it has every operation.
void add(Table& table, const Operation& operation) {
  const std::string rest =
      "{.relaxed|.acquire|.release|.acq_rel}{.cta|.cluster|.gpu|.sys}"
      "{.global|.shared|.shared::cta}{.L2::cache_hint}" +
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

template <const Format& kFormat, class T>
T add_halves(T old, T operand) {
  T sum = 0;
  for (u32 shift = 0; shift < kBits<T>; shift += 16) {
    sum |=
        kFormat.encode(sticky_sum(kFormat.decode(old >> shift), kFormat.decode(operand >> shift)))
        << shift;
  }
  return sum;
}

void define_floating(Table& table) {
  // L2 flushes subnormals; the loop that stands in for it in shared memory does not.
  add<f32>(
      table, ".add.f32",
      [](u32 old, u32 a, u32) {
        return to_stored(
            canonical(flushed(flushed(from_stored<f32>(old)) + flushed(from_stored<f32>(a)))));
      },
      [](u32 old, u32 a, u32) {
        return to_stored(canonical(from_stored<f32>(old) + from_stored<f32>(a)));
      });
  add<f64>(table, ".add.f64", [](u64 old, u64 a, u64) {
    return to_stored(from_stored<f64>(old) + from_stored<f64>(a));
  });
  add<u16>(table, ".add.noftz.f16", [](u16 old, u16 a, u16) { return add_halves<kHalf>(old, a); });
  add<u32>(table, ".add.noftz.f16x2",
           [](u32 old, u32 a, u32) { return add_halves<kHalf>(old, a); });
  table.since(90);
  add<u16>(table, ".add.noftz.bf16",
           [](u16 old, u16 a, u16) { return add_halves<kBrain>(old, a); });
  add<u32>(table, ".add.noftz.bf16x2",
           [](u32 old, u32 a, u32) { return add_halves<kBrain>(old, a); });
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
}};

}  // namespace
}  // namespace warpsim::isa
