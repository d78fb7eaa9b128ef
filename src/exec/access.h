// From a warp's addresses to the host's memory. Every access is checked here, and in timing
// mode its addresses go to the cycle model.
#pragma once

#include "exec/block.h"
#include "exec/memory/address_sink.h"

namespace warpsim::exec {

struct Access {
  Space space = Space::kGeneric;
  u32 bytes = 0;  // for each lane; a power of two up to 32
  Intent intent = Intent::kRead;
};

// Of some lanes' addresses.
struct Bounds {
  static Bounds of(const Lanes<u64>& addresses, LaneMask lanes) {
    Bounds bounds;
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      const u64 is_in = ones_if_in<u64>(lanes, lane);
      const u64 address = addresses[lane] & is_in;
      bounds = bounds.with({address | ~is_in, address, address});
    }
    // A copy, since the caller's object could overlap the addresses, and the loop would not
    // vectorise.
    return {bounds.lowest, bounds.highest, bounds.bits};
  }
  [[nodiscard]] Bounds with(Bounds other) const {
    return {std::min(lowest, other.lowest), std::max(highest, other.highest), bits | other.bits};
  }

  u64 lowest = ~u64{0};
  u64 highest = 0;
  u64 bits = 0;  // that any has
};

struct Resolved {
  bool must_retry = false;  // the handler returns without any effect
  LaneMask global = 0;      // the lanes that reach global memory
};

// Replaces the addresses of `lanes` by host addresses, or faults.
[[gnu::noinline]] Resolved resolve(Context& context, const MicroOp& op, Access access,
                                   LaneMask lanes, Lanes<u64>& addresses);

// Tells the observer of an access whose addresses are `bases` plus `displacement`.
[[gnu::noinline]] void show_access(const Context& context, const MicroOp& op, Access access,
                                   LaneMask lanes, const u32* bases, u32 displacement);
[[gnu::noinline]] void show_access(const Context& context, const MicroOp& op, Access access,
                                   LaneMask lanes, const u64* bases, u64 displacement);

inline void show_sync(const Context& context, const MicroOp& op, const observe::Sync& sync) {
  if (context.observer != nullptr) [[unlikely]]
    context.observer->on_sync(context, op, sync);
}

// The part of resolve() for valid global addresses in timing mode. Returns false if the micro-op
// must be tried again.
[[gnu::noinline]] bool record_global(Context& context, Shape shape, Lanes<u64>& addresses,
                                     const Lanes<u64>& physical);
// For a range within one mapped page, which the caller reads or writes in place.
[[gnu::noinline]] void record_range(Context& context, u64 address, u64 physical, u32 bytes);
// A warp stops running ahead once its trace has enough lines.
inline void pause_if_trace_is_full(Context& context) {
  if (context.trace->lines.size() >= Trace::kEnoughLines) context.request = Request::kPause;
}

// Whether updates that this warp must see are logged and have not yet taken effect: its own, or
// those that another warp of its block made before a barrier.
inline bool has_pending_updates(const Context& context) {
  return context.log != nullptr &&
         std::max(context.warp->update_generation, context.block->update_generation) ==
             context.log->generation();
}
// If it has, asks to be run again when they have; the handler then returns without any effect.
bool must_settle(Context& context);

inline void note_load(const Context& context, AllocationSet allocation) {
  context.block->allocations_read |= allocation;
  context.warp->holding.note_load();
}

// Before a write to global memory. If the warp must be held (see hold.h), it asks to be run again
// afterwards, and the handler returns without any effect.
inline bool must_hold(Context& context, const PageTable::Translation& target) {
  const bool is_raced = (target.allocation & context.block->allocations_read) != 0 ||
                        (context.horizon != kNoHorizon && target.physical != 0);
  if (!is_raced || !context.warp->holding.is_possible()) return false;
  context.warp->holding.take();
  context.request = Request::kHold;
  return true;
}
// For an ordered micro-op, which the cycle model holds anyway.
inline bool must_hold(Context& context, u64 address) {
  return context.trace == nullptr && must_hold(context, context.pages->look_up(address, 1));
}

// One thread's view of memory, unrecorded, for services such as printf.
void read_for_lane(Context& context, const MicroOp& op, u32 lane, u64 address, void* to, u32 bytes);
// An observer sees this one.
void write_for_lane(Context& context, const MicroOp& op, u32 lane, u64 address,
                    const std::byte* from, u32 bytes);

// The addresses of a micro-op whose first source is their base.
inline void load_addresses(const Context& context, const MicroOp& op, Lanes<u64>& addresses) {
  if (op.source().width == Width::kWide) {
    const u64* base = context.lanes<u64>(op.source());
    for (u32 lane = 0; lane < kWarpSize; ++lane) addresses[lane] = base[lane] + op.immediate;
  } else {
    const u32* base = context.lanes<u32>(op.source());
    const auto offset = static_cast<u32>(op.immediate);
    for (u32 lane = 0; lane < kWarpSize; ++lane) addresses[lane] = u32{base[lane] + offset};
  }
}

}  // namespace warpsim::exec
