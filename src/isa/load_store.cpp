// Loads and stores in every space. The common cases are checked for the whole warp at once; the
// others go lane by lane through exec::resolve.
#include <cstring>

#include "exec/block.h"
#include "isa/updates.h"

namespace warpsim::isa {
namespace {

using exec::Intent;

template <class T>
T read_at(const std::byte* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

// Where a warp's lanes are in the host's memory: `base + offsets[lane]`. Inactive lanes of a read
// have a harmless copy of an active lane's place.
template <class Offset>
struct Places {
  Lanes<Offset> offsets;
  std::byte* base = nullptr;
  bool is_uniform = false;
  bool is_contiguous = false;

  // Returns the bits in which the addresses differ from the first.
  Offset gather(const Context& context, const MicroOp& op, LaneMask mask, u32 bytes) {
    const Offset* registers = context.lanes<Offset>(op.source());
    const auto displacement = static_cast<Offset>(op.immediate);
    const Offset first = registers[std::countr_zero(mask)] + displacement;
    Offset spread = 0;
    Offset gaps = 0;
    const Offset shift = std::countr_zero(bytes);
#pragma GCC ivdep
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      const Offset expected = first + (Offset{lane} << shift);
      const Offset active = (mask & static_cast<Offset>(kLaneBit[lane])) == 0 ? 0 : ~Offset{0};
      const Offset difference = ((registers[lane] + displacement) ^ first) & active;
      offsets[lane] = first ^ difference;
      spread |= difference;
      gaps |= first ^ difference ^ expected;
    }
    is_uniform = spread == 0;
    is_contiguous = gaps == 0;
    return spread;
  }
};

// Returns false if the micro-op must be tried again.
template <class Offset>
[[gnu::noinline]] bool locate_each(Context& context, const MicroOp& op, LaneMask mask,
                                   exec::Access access, Places<Offset>& places) {
  Lanes<u64> addresses;
  std::copy(places.offsets.begin(), places.offsets.end(), addresses.begin());
  if (exec::resolve(context, op, access, mask, addresses).must_retry) return false;
  const u64 first = addresses[std::countr_zero(mask)];
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    places.offsets[lane] =
        ((mask & kLaneBit[lane]) != 0 ? addresses[lane] : first) - exec::address_of(places.base);
  }
  places.is_uniform = places.is_contiguous = false;
  return true;
}

bool locate(Context& context, const MicroOp& op, LaneMask mask, exec::Access access,
            Places<u32>& places) {
  const u32 spread = places.gather(context, op, mask, access.bytes);
  u32 highest = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) highest = std::max(highest, places.offsets[lane]);
  places.base = context.shared;
  if (highest >= context.shared_bytes || ((highest | spread) & (access.bytes - 1)) != 0 ||
      context.observer != nullptr) {
    places.base = context.block->cluster_shared();
    return locate_each(context, op, mask, access, places);
  }
  if (context.trace == nullptr) return true;
  if (places.is_contiguous || (places.is_uniform && mask == kAllLanes)) {
    context.trace->records.back().passes = std::max(access.bytes / (places.is_uniform ? 8 : 4), 1U);
  } else {
    exec::record_shared(context, places.offsets, mask, access.bytes);
  }
  return true;
}

bool locate(Context& context, const MicroOp& op, LaneMask mask, exec::Access access,
            Places<u64>& places) {
  const u64 spread = places.gather(context, op, mask, access.bytes);
  const u64 first = places.offsets[0];
  const bool may_be_global = op.space != Space::kLocal && op.space != Space::kParameter;
  if (may_be_global && context.observer == nullptr && spread < exec::PageTable::kPageBytes &&
      ((first | spread) & (access.bytes - 1)) == 0) {
    const u64 physical = context.pages->translate_page(first);
    // The next warp or the next turn of a loop nearly always goes on from here.
    if (places.is_contiguous) {
      for (u32 ahead = 0; ahead < 2; ++ahead)
        __builtin_prefetch(
            exec::host_pointer(first + u64{access.bytes} * kWarpSize * 2 + 64 * ahead));
    }
    if (physical != 0 && context.trace == nullptr) return true;
    const bool is_range = places.is_contiguous || places.is_uniform;
    if (physical != 0 && is_range && access.intent == Intent::kRead &&
        op.space != Space::kConstant && !context.log->may_hold(first) &&
        !exec::has_pending_updates(context)) {
      exec::record_range(context, physical,
                         places.is_uniform ? access.bytes : access.bytes * kWarpSize);
      return true;
    }
  }
  return locate_each(context, op, mask, access, places);
}

// Four words for each lane: copying them whole and then sorting them beats four gathers.
template <class Offset>
void load_quads(Context& context, const MicroOp& op, LaneMask mask, const Places<Offset>& places) {
  alignas(64) u32 quads[kWarpSize][4];
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    std::memcpy(quads[lane],
                exec::host_pointer(exec::address_of(places.base) + places.offsets[lane]),
                sizeof quads[0]);
  }
  Lanes<u32> sorted[4];
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    for (u32 element = 0; element < 4; ++element) sorted[element][lane] = quads[lane][element];
  }
  for (u32 element = 0; element < 4; ++element) {
    write_lanes<u32>(context, op.result(element), mask,
                     [&](u32 lane) { return sorted[element][lane]; });
  }
}

template <class T, class Offset>
void load(Context& context, const MicroOp& op, LaneMask mask) {
  using S = Stored<T>;
  Places<Offset> places;
  if (!locate(context, op, mask, {op.space, u32{sizeof(T)} * op.result_count}, places)) return;
  if constexpr (sizeof(T) == 4) {
    if (op.result_count == 4 && !places.is_uniform) return load_quads(context, op, mask, places);
  }
  for (u32 element = 0; element < op.result_count; ++element) {
    const u64 base = exec::address_of(places.base) + element * sizeof(T);
    const std::byte* first = exec::host_pointer(base + places.offsets[0]);
    if (places.is_uniform) {
      const auto value = static_cast<S>(read_at<T>(first));
      write_lanes<S>(context, op.result(element), mask, [value](u32) { return value; });
    } else if (places.is_contiguous && op.result_count == 1) {
      write_lanes<S>(context, op.result(), mask,
                     [first](u32 lane) -> S { return read_at<T>(first + lane * sizeof(T)); });
    } else {
      write_lanes<S>(context, op.result(element), mask, [&](u32 lane) -> S {
        return read_at<T>(exec::host_pointer(base + places.offsets[lane]));
      });
    }
  }
}

template <class T, class Offset>
void store(Context& context, const MicroOp& op, LaneMask mask) {
  const u32 count = op.source_count - 1;
  Places<Offset> places;
  if (!locate(context, op, mask, {op.space, u32{sizeof(T)} * count, Intent::kWrite}, places))
    return;
  for (u32 element = 0; element < count; ++element) {
    const u64 base = exec::address_of(places.base) + element * sizeof(T);
    const Stored<T>* __restrict values = context.lanes<Stored<T>>(op.source(1 + element));
    if (places.is_contiguous && count == 1 && mask == kAllLanes) {
      T* __restrict out = reinterpret_cast<T*>(exec::host_pointer(base + places.offsets[0]));
      for (u32 lane = 0; lane < kWarpSize; ++lane) out[lane] = static_cast<T>(values[lane]);
      return;
    }
    // Where lanes collide, the lowest wins, as on hardware.
    for (LaneMask left = mask; left != 0;) {
      const u32 lane = std::bit_width(left) - 1;
      left ^= 1U << lane;
      const auto value = static_cast<T>(values[lane]);
      std::memcpy(exec::host_pointer(base + places.offsets[lane]), &value, sizeof value);
    }
  }
}

// A volatile, relaxed or releasing store: in global memory it keeps its place among the atomics.
template <class T>
void store_strong(Context& context, const MicroOp& op, LaneMask mask) {
  const u32 count = op.source_count - 1;
  exec::OrderedUpdate update;
  exec::load_addresses(context, op, update.addresses);
  const exec::Access access{op.space, u32{sizeof(T)} * count, Intent::kMergedUpdate};
  const LaneMask global = exec::resolve(context, op, access, mask, update.addresses).global;
  const auto replace = [](T, T value, T) { return value; };
  update.apply = apply_update<T, decltype(replace)>;
  update.comparands = {};
  for (u32 element = 0; element < count; ++element) {
    read_widened(context, op.source(1 + element), update.operands);
    update.lanes = mask & ~global;
    update.apply(update);
    update.lanes = global;
    if (global != 0) submit_update(context, update);
    for (u64& place : update.addresses) place += sizeof(T);
  }
}

u8 vector_width(const Modifiers& modifiers) {
  // A 128-bit register is a pair of wide ones.
  return 1 << (modifiers.choice({"v2", "v4"}) + 1) % 3 << (modifiers.has("b128") ? 1 : 0);
}

bool is_strong(const Modifiers& modifiers) {
  return modifiers.choice({"volatile", "relaxed", "acquire", "release"}) < 4;
}

template <class T>
Type type_of(const Modifiers& modifiers) {
  return modifiers.has("f32") ? Type::kFloat : modifiers.has("f64") ? Type::kDouble : kTypeOf<T>;
}

template <class T>
std::optional<Semantics> bind_load(const Modifiers& modifiers) {
  const Space space = modifiers.space();
  const u8 count = vector_width(modifiers);
  if (count * sizeof(T) > 16) return std::nullopt;
  Semantics semantics{
      .handlers = space == Space::kShared ? exec::vectorised<load<T, u32>>()
                                          : exec::vectorised<load<T, u64>>(),
      .slots = {result(type_of<T>(modifiers), count), address(space), kHint},
      .cost = modifiers.has("cg") || modifiers.has("cv") ? Unit::kLoadPastL1 : Unit::kLoad,
      .effect = modifiers.has("nc") ? Effect::kReadsConstants : Effect::kReads,
      .space = space,
      .access_bytes = static_cast<u8>(count * sizeof(T))};
  if (space == Space::kConstant || space == Space::kParameter) {
    semantics.cost = Unit::kConstant;
    semantics.effect = Effect::kReadsConstants;
  } else if (is_strong(modifiers) || modifiers.has("cv")) {
    semantics.flow = Flow::kPoll;
    semantics.effect = Effect::kOrders;
    if (!modifiers.has("cta")) semantics.cost = Unit::kLoadPastL1;
  }
  return semantics;
}

template <class T>
std::optional<Semantics> bind_store(const Modifiers& modifiers) {
  const Space space = modifiers.space();
  const u8 count = vector_width(modifiers);
  if (count * sizeof(T) > 16) return std::nullopt;
  Semantics semantics{.handlers = space == Space::kShared ? exec::vectorised<store<T, u32>>()
                                                          : exec::vectorised<store<T, u64>>(),
                      .slots = {address(space), source(type_of<T>(modifiers), count), kHint},
                      .cost = Unit::kStore,
                      .effect = Effect::kWrites,
                      .space = space,
                      .access_bytes = static_cast<u8>(count * sizeof(T))};
  if (is_strong(modifiers)) {
    semantics.flow = Flow::kSignal;
    semantics.effect = Effect::kOrders;
    if (space == Space::kGlobal || space == Space::kGeneric)
      semantics.handlers = exec::scalar(store_strong<T>);
  }
  return semantics;
}

// Made by lowering, for the arguments of a call: `mode` bytes from one local address to another.
void copy_argument(Context& context, const MicroOp& op, LaneMask mask) {
  const Reader<u64> to(context, op, 0);
  const Reader<u64> from(context, op, 1);
  for (const u32 lane : SetBits(mask)) {
    std::byte* stack = context.warp->local_memory(lane);
    std::memmove(stack + to[lane], stack + from[lane], op.mode);
  }
}

const Family kLoadStore{[](Table& table) {
  // Cache operators and eviction hints change no result. Of them, the model obeys .cg and .cv.
  const std::string common =
      "{.mmio}{.cta|.cluster|.gpu|.sys}"
      "{.L1::evict_normal|.L1::evict_unchanged|.L1::evict_first|.L1::evict_last|.L1::no_allocate}"
      "{.L2::cache_hint}{.v2|.v4}";
  const std::string loads =
      "ld{.weak|.volatile|.relaxed|.acquire}"
      "{.global|.shared|.shared::cta|.shared::cluster|.local|.const|.param|.param::entry|.param::"
      "func}"
      "{.ca|.cg|.cs|.lu|.cv}{.nc}{.L2::64B|.L2::128B|.L2::256B}" +
      common;
  const std::string stores =
      "st{.weak|.volatile|.relaxed|.release}{.global|.shared|.shared::cta|.shared::cluster|.local}"
      "{.wb|.cg|.cs|.wt}" +
      common;
  const auto add_loads = [&]<class T>(T, const std::string& types) {
    table.add(loads + types, bind_load<T>);
    table.add("ldu{.global}{.v2|.v4}" + types, bind_load<T>);
  };
  add_loads(u8{}, "(.b8|.u8)");
  add_loads(s8{}, ".s8");
  add_loads(u16{}, "(.b16|.u16)");
  add_loads(s16{}, ".s16");
  add_loads(u32{}, "(.b32|.u32|.f32)");
  add_loads(u64{}, "(.b64|.u64|.s64|.f64|.b128)");
  table.add(stores + ".b128", bind_store<u64>);
  table.add(loads + ".s32", [](const Modifiers& modifiers) {
    std::optional<Semantics> semantics = bind_load<u32>(modifiers);
    if (semantics) semantics->slots[0].type = Type::kSigned;
    return semantics;
  });
  for_types<u8, u16, u32, u64>(
      [&]<class T>(T, const TypeNames& t) { table.add(stores + t.any, bind_store<T>); });
  table.add("copy", Unit::kAdd,
            {.handlers = exec::scalar(copy_argument),
             .slots = {source(Type::kWide), source(Type::kWide)},
             .effect = Effect::kOrders});
}};

}  // namespace
}  // namespace warpsim::isa
