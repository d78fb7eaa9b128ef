// Loads and stores in every space. Most move eight lanes at a time (octets.h), and the others lane
// by lane (places.h).
#include <cstring>

#include "exec/block.h"
#include "isa/memory/hints.h"
#include "isa/memory/octets.h"
#include "isa/memory/places.h"
#include "isa/memory/updates.h"

namespace warpsim::isa {
namespace {

using exec::Intent;

template <class T>
T read_at(const std::byte* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

// Hardware moves a lane's vector in one access, and programs pass a flag with its data that way. So
// where another host thread could look on, it is one aligned move of the host too.
template <std::size_t kBytes>
void move_as_one(void* to, const void* from) {
  using Whole [[gnu::vector_size(kBytes)]] = u8;
  *static_cast<volatile Whole*>(to) = *static_cast<const volatile Whole*>(from);
}

[[gnu::noinline]] void move_as_one(void* to, const void* from, u32 bytes) {
  if (bytes == 16) return move_as_one<16>(to, from);
  if (bytes == 8) return move_as_one<8>(to, from);
  if (bytes == 4) return move_as_one<4>(to, from);
  bytes == 2 ? move_as_one<2>(to, from) : move_as_one<1>(to, from);
}

// Copies each lane's vector whole, and points the lanes to the copies.
[[gnu::noinline]] void stage_reads(Places<u64>& places, u32 bytes, Lanes<u128>& copies) {
  for (u32 lane = 0; lane < (places.is_uniform ? 1 : kWarpSize); ++lane) {
    move_as_one(&copies[lane], exec::host_pointer(places.offsets[lane]), bytes);
    places.offsets[lane] = exec::address_of(&copies[lane]);
  }
}

// Each lane's sources from the second on, as they lie in memory.
template <class T>
Lanes<u128> packed_sources(const Context& context, const MicroOp& op) {
  Lanes<u128> vectors{};
  for (u32 element = 0; element + 1 < op.source_count; ++element) {
    const Stored<T>* values = context.lanes<Stored<T>>(op.source(1 + element));
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      reinterpret_cast<T*>(&vectors[lane])[element] = static_cast<T>(values[lane]);
  }
  return vectors;
}

// Where lanes collide, the lowest wins, as on hardware.
template <class Store>
void from_highest_lane(LaneMask mask, Store store) {
  if (mask == kAllLanes) {
    for (u32 done = 0; done < kWarpSize; ++done) store(kWarpSize - 1 - done);
    return;
  }
  while (mask != 0) {
    const u32 lane = std::bit_width(mask) - 1;
    mask ^= 1U << lane;
    store(lane);
  }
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

template <class Offset>
void store_quads(const Context& context, const MicroOp& op, LaneMask mask,
                 const Places<Offset>& places) {
  const std::array sources{context.lanes<u32>(op.source(1)), context.lanes<u32>(op.source(2)),
                           context.lanes<u32>(op.source(3)), context.lanes<u32>(op.source(4))};
  alignas(64) u32 quads[kWarpSize][4];
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    for (u32 element = 0; element < 4; ++element) quads[lane][element] = sources[element][lane];
  }
  from_highest_lane(mask, [&](u32 lane) {
    move_as_one<16>(exec::host_pointer(exec::address_of(places.base) + places.offsets[lane]),
                    quads[lane]);
  });
}

template <class T, class Offset>
void load(Context& context, const MicroOp& op, LaneMask mask) {
  using S = Stored<T>;
  Places<Offset> places(context, op, mask);
  if (!locate(context, op, mask, {op.space, u32{sizeof(T)} * op.result_count}, places)) return;
  Lanes<u128> copies;
  if constexpr (sizeof(Offset) == 8) {
    if (op.result_count > 1 && (context.is_concurrent || op.flow != Flow::kNext))
      stage_reads(places, sizeof(T) * op.result_count, copies);
  }
  if constexpr (sizeof(T) == 4) {
    if (op.result_count == 4 && !places.is_uniform) return load_quads(context, op, mask, places);
  }
  for (u32 element = 0; element < op.result_count; ++element) {
    const u64 base = exec::address_of(places.base) + element * sizeof(T);
    const std::byte* first = exec::host_pointer(base + places.offsets[0]);
    if (places.is_uniform) {
      const auto value = static_cast<S>(read_at<T>(first));
      write_lanes<S>(context, op.result(element), mask, [value](u32) { return value; });
    } else if (mask != kAllLanes) {
      S* const out = context.lanes<S>(op.result(element));
      for (const u32 lane : SetBits(mask))
        out[lane] = read_at<T>(exec::host_pointer(base + places.offsets[lane]));
    } else {
      write_lanes<S>(context, op.result(element), kAllLanes, [&](u32 lane) -> S {
        return read_at<T>(exec::host_pointer(base + places.offsets[lane]));
      });
    }
  }
}

template <class T, class Offset>
void store(Context& context, const MicroOp& op, LaneMask mask) {
  const u32 count = op.source_count - 1;
  Places<Offset> places(context, op, mask);
  if (!locate(context, op, mask, {op.space, u32{sizeof(T)} * count, Intent::kWrite}, places))
    return;
  if constexpr (sizeof(T) == 4) {
    if (count == 4) return store_quads(context, op, mask, places);
  }
  if (sizeof(Offset) == 8 && count > 1) {
    const Lanes<u128> vectors = packed_sources<T>(context, op);
    return from_highest_lane(mask, [&](u32 lane) {
      move_as_one(exec::host_pointer(places.offsets[lane]), &vectors[lane], sizeof(T) * count);
    });
  }
  for (u32 element = 0; element < count; ++element) {
    const u64 base = exec::address_of(places.base) + element * sizeof(T);
    const Stored<T>* __restrict values = context.lanes<Stored<T>>(op.source(1 + element));
    from_highest_lane(mask, [&](u32 lane) {
      const auto value = static_cast<T>(values[lane]);
      std::memcpy(exec::host_pointer(base + places.offsets[lane]), &value, sizeof value);
    });
  }
}

// The two halves of each lane's vector travel as its operand and its comparand.
template <u32 kBytes>
void apply_store(const exec::OrderedUpdate& update) {
  from_highest_lane(update.lanes, [&](u32 lane) {
    const u128 vector = u128{update.comparands[lane]} << 64 | update.operands[lane];
    move_as_one<kBytes>(exec::host_pointer(update.addresses[lane]), &vector);
  });
}

// A volatile, relaxed or releasing store: in global memory it keeps its place among the atomics.
template <class T>
void store_strong(Context& context, const MicroOp& op, LaneMask mask) {
  constexpr std::array kStores{apply_store<1>, apply_store<2>, apply_store<4>, apply_store<8>,
                               apply_store<16>};
  const u32 bytes = sizeof(T) * (op.source_count - 1);
  exec::OrderedUpdate update;
  exec::load_addresses(context, op, update.addresses);
  if (exec::must_hold(context, update.addresses[std::countr_zero(mask)])) return;
  const exec::Access access{op.space, bytes, Intent::kMergedUpdate};
  const LaneMask global = exec::resolve(context, op, access, mask, update.addresses).global;
  const Lanes<u128> vectors = packed_sources<T>(context, op);
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    update.operands[lane] = vectors[lane];
    update.comparands[lane] = vectors[lane] >> 64;
  }
  update.apply = kStores[std::countr_zero(bytes)];
  update.lanes = mask & ~global;
  update.apply(update);
  update.lanes = global;
  if (global != 0) submit_update(context, update);
}

// Blackwell's accesses of 256 bits, which are to global memory alone.
template <class T>
void load_sector(Context& context, const MicroOp& op, LaneMask mask) {
  Places<u64> places(context, op, mask);
  if (!locate(context, op, mask, {op.space, exec::kSectorBytes}, places)) return;
  Lanes<std::array<T, exec::kSectorBytes / sizeof(T)>> sectors;
  for (u32 lane = 0; lane < kWarpSize; ++lane)
    std::memcpy(&sectors[lane], exec::host_pointer(places.offsets[lane]), exec::kSectorBytes);
  for (u32 i = 0; i < op.result_count; ++i)
    write_lanes<T>(context, op.result(i), mask, [&](u32 lane) { return sectors[lane][i]; });
}

template <class T>
void store_sector(Context& context, const MicroOp& op, LaneMask mask) {
  Places<u64> places(context, op, mask);
  if (!locate(context, op, mask, {op.space, exec::kSectorBytes, Intent::kWrite}, places)) return;
  from_highest_lane(mask, [&](u32 lane) {
    T* sector = reinterpret_cast<T*>(exec::host_pointer(places.offsets[lane]));
    for (u32 i = 0; i + 1 < op.source_count; ++i)
      sector[i] = context.lanes<T>(op.source(1 + i))[lane];
  });
}

// Compilers move narrow elements as words, but for the vectors of halves in PyTorch's kernels.
template <class T, class Offset>
constexpr u32 kLongestQuickVector = sizeof(T) >= 4                                  ? 16 / sizeof(T)
                                    : std::is_same_v<T, u16> && sizeof(Offset) == 8 ? 4
                                                                                    : 1;

template <bool kLoads, class T, class Offset, u32 kCount = kLongestQuickVector<T, Offset>>
exec::Handlers handlers_for(u32 count) {
  if constexpr (kCount > 1) {
    if (count != kCount) return handlers_for<kLoads, T, Offset, kCount / 2>(count);
  }
  using Quick = OctetAccess<T, kCount, Offset>;
  if constexpr (kLoads) {
    return count == kCount ? QuickOr<Quick::load, load<T, Offset>>::kHandlers
                           : exec::vectorised<load<T, Offset>>();
  } else {
    return count == kCount ? QuickOr<Quick::store, store<T, Offset>>::kHandlers
                           : exec::vectorised<store<T, Offset>>();
  }
}

u8 vector_width(const Modifiers& modifiers) {
  // A 128-bit register is a pair of wide ones.
  return 1 << (modifiers.choice({"v2", "v4", "v8"}) + 1) % 4 << (modifiers.has("b128") ? 1 : 0);
}

bool is_strong(const Modifiers& modifiers) {
  return modifiers.choice({"volatile", "relaxed", "acquire", "release"}) < 4;
}

template <class T>
Type type_of(const Modifiers& modifiers) {
  return modifiers.has("f32") ? Type::kFloat : modifiers.has("f64") ? Type::kDouble : kTypeOf<T>;
}

template <class T, u32 kMostBytes = 16>
std::optional<Semantics> bind_load(const Modifiers& modifiers) {
  const Space space = modifiers.space();
  const u8 count = vector_width(modifiers);
  if (count * sizeof(T) > kMostBytes) return std::nullopt;
  Semantics semantics{
      .handlers = space == Space::kShared ? handlers_for<true, T, u32>(count)
                                          : handlers_for<true, T, u64>(count),
      .slots = {result(type_of<T>(modifiers), count), address(space)},
      .cost = modifiers.has("cg") || modifiers.has("cv") ? Unit::kLoadPastL1 : Unit::kLoad,
      .effect = modifiers.has("nc") ? Effect::kReadsConstants : Effect::kReads,
      .space = space,
      .access_bytes = static_cast<u8>(count * sizeof(T))};
  if constexpr (kMostBytes > 16) semantics.handlers = exec::scalar(load_sector<T>);
  if (space == Space::kConstant || space == Space::kParameter) {
    semantics.cost = Unit::kConstant;
    semantics.effect = Effect::kReadsConstants;
  } else if (is_strong(modifiers) || modifiers.has("cv")) {
    semantics.flow = Flow::kPoll;
    semantics.effect = Effect::kOrders;
    if (!modifiers.has("cta")) semantics.cost = Unit::kLoadPastL1;
  }
  return hinted(std::move(semantics), modifiers);
}

template <class T, u32 kMostBytes = 16>
std::optional<Semantics> bind_store(const Modifiers& modifiers) {
  const Space space = modifiers.space();
  const u8 count = vector_width(modifiers);
  if (count * sizeof(T) > kMostBytes) return std::nullopt;
  Semantics semantics{.handlers = space == Space::kShared ? handlers_for<false, T, u32>(count)
                                                          : handlers_for<false, T, u64>(count),
                      .slots = {address(space), source(type_of<T>(modifiers), count)},
                      .cost = Unit::kStore,
                      .effect = Effect::kWrites,
                      .space = space,
                      .access_bytes = static_cast<u8>(count * sizeof(T))};
  if constexpr (kMostBytes > 16) {
    semantics.handlers = exec::scalar(store_sector<T>);
  } else if (is_strong(modifiers)) {
    semantics.flow = Flow::kSignal;
    semantics.effect = Effect::kOrders;
    if (space == Space::kGlobal || space == Space::kGeneric)
      semantics.handlers = exec::scalar(store_strong<T>);
  }
  return hinted(std::move(semantics), modifiers);
}

// Made by lowering, for the arguments of a call: `mode` bytes from one local address to another.
void copy_argument(Context& context, const MicroOp& op, LaneMask mask) {
  const Reader<u64> to(context, op, 0);
  const Reader<u64> from(context, op, 1);
  exec::LocalMemory& memory = context.warp->local_memory;
  for (const u32 lane : SetBits(mask)) {
    for (u32 done = 0; done < op.mode;) {
      constexpr u32 kPiece = exec::LocalMemory::kPieceBytes;
      const u32 target = to[lane] + done;
      const u32 origin = from[lane] + done;
      const u32 length =
          std::min(op.mode - done, kPiece - std::max(target % kPiece, origin % kPiece));
      std::memcpy(memory.at(lane, target), memory.at(lane, origin), length);
      done += length;
    }
  }
}

const Family kLoadStore{[](Table& table) {
  const std::string hints =
      "{.L1::evict_normal|.L1::evict_unchanged|.L1::evict_first|.L1::evict_last|.L1::no_allocate}"
      "{.L2::cache_hint}";
  const std::string common = "{.mmio}{.cta|.cluster|.gpu|.sys}" + hints + "{.v2|.v4}";
  const std::string load_caches = "{.ca|.cg|.cs|.lu|.cv}{.nc}{.L2::64B|.L2::128B|.L2::256B}";
  const std::string loads =
      "ld{.weak|.volatile|.relaxed|.acquire}"
      "{.global|.shared|.shared::cta|.shared::cluster|.local|.const|.param|.param::entry|.param::"
      "func}" +
      load_caches + common;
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

  table.since(100);
  const auto add_sectors = [&]<class T>(T, const std::string& vector) {
    const std::string rest =
        hints + "{.L2::evict_normal|.L2::evict_first|.L2::evict_last}" + vector;
    table.add("ld{.weak|.volatile|.relaxed|.acquire}{.cta|.cluster|.gpu|.sys}{.global}" +
                  load_caches + rest,
              bind_load<T, exec::kSectorBytes>);
    table.add("st{.weak}{.global}{.wb|.cg|.cs|.wt}" + rest, bind_store<T, exec::kSectorBytes>);
  };
  add_sectors(u32{}, ".v8(.b32|.u32|.s32|.f32)");
  add_sectors(u64{}, ".v4(.b64|.u64|.s64|.f64)");
}};

}  // namespace
}  // namespace warpsim::isa
