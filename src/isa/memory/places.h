// Where the lanes of a load or a store are in the host's memory. The common cases are checked for
// the whole warp at once; the others go lane by lane through exec::resolve.
#pragma once

#include "exec/access.h"
#include "isa/lanewise.h"

namespace warpsim::isa {

// A lane is at `base + offsets[lane]`. Inactive lanes of a read have a harmless copy of an active
// lane's place.
template <class Offset>
struct Places {
  Lanes<Offset> offsets;
  std::byte* base = nullptr;
  Offset spread;  // the bits in which the addresses differ
  bool is_uniform;

  // Takes the addresses from registers, for locate().
  Places(const Offset* registers, s64 immediate, LaneMask mask) {
    const auto displacement = static_cast<Offset>(immediate);
    const Offset first = registers[std::countr_zero(mask)] + displacement;
    Offset differences = 0;
#pragma GCC ivdep
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      const auto active = exec::ones_if_in<Offset>(mask, lane);
      const Offset difference = ((registers[lane] + displacement) ^ first) & active;
      offsets[lane] = first ^ difference;
      differences |= difference;
    }
    spread = differences;
    is_uniform = spread == 0;
  }
  // The first source of `op` is their base.
  Places(const Context& context, const MicroOp& op, LaneMask mask)
      : Places(context.lanes<Offset>(op.source()), op.immediate, mask) {}
};

template <class Offset>
bool resolve_places(Context& context, const MicroOp& op, LaneMask mask, exec::Access access,
                    Places<Offset>& places) {
  Lanes<u64> addresses;
  std::copy(places.offsets.begin(), places.offsets.end(), addresses.begin());
  if (exec::resolve(context, op, access, mask, addresses).must_retry) return false;
  const Lanes<u64> all = exec::filled(addresses, mask);
  const u64 base = exec::address_of(places.base);
  for (u32 lane = 0; lane < kWarpSize; ++lane) places.offsets[lane] = all[lane] - base;
  places.is_uniform = false;
  return true;
}

// Returns false if the micro-op must be tried again.
template <class Offset>
[[gnu::noinline]] bool locate_each(Context& context, const MicroOp& op, LaneMask mask,
                                   exec::Access access, Places<Offset>& places) {
  return exec::run_vectorised<resolve_places<Offset>>(context.grid->kernel().simd, context, op,
                                                      mask, access, places);
}

inline bool locate(Context& context, const MicroOp& op, LaneMask mask, exec::Access access,
                   Places<u32>& places) {
  const u32 spread = places.spread;
  const u32 base = context.shared_base;
  u32 highest = 0;
  for (u32& offset : places.offsets) highest = std::max(highest, offset -= base);
  places.base = context.shared;
  if (highest >= context.shared_bytes || ((highest | spread) & (access.bytes - 1)) != 0) {
    places.base = context.block->cluster_shared();
    for (u32& offset : places.offsets) offset += context.shared_base;
    return locate_each(context, op, mask, access, places);
  }
  if (context.observer != nullptr)
    exec::show_access(context, op, access, mask, places.offsets.data(), base);
  if (context.grid->survey != nullptr) exec::survey_banks(context, places.offsets, mask, false);
  if (context.trace != nullptr)
    context.addresses->shared(*context.trace, places.offsets, {mask, access.bytes});
  return true;
}

// The lanes are all near the first, so their distances from that fit in 32 bits.
inline exec::PageTable::Translation look_up_near(const Context& context,
                                                 const Lanes<u64>& addresses, u64& lowest) {
  s32 before = 0;
  s32 after = 0;
  for (const u64 address : addresses) {
    before = std::min(before, static_cast<s32>(address - addresses[0]));
    after = std::max(after, static_cast<s32>(address - addresses[0]));
  }
  lowest = addresses[0] + before;
  const u64 highest = addresses[0] + after;
  const exec::PageTable::Translation near = context.pages->look_up_within_page(lowest, highest);
  return near.is_in_whole_page ? near : context.pages->look_up_span(lowest, highest);
}

inline bool locate(Context& context, const MicroOp& op, LaneMask mask, exec::Access access,
                   Places<u64>& places) {
  constexpr u64 kNear = 1 << 30;
  const u64 spread = places.spread;
  const u64 first = places.offsets[0];
  const bool may_be_global = access.space != Space::kLocal && access.space != Space::kParameter;
  exec::PageTable::Translation target =
      may_be_global ? context.pages->look_up(first, 1) : exec::PageTable::Translation{};
  const bool writes = access.intent == exec::Intent::kWrite;
  if (writes && exec::must_hold(context, target)) return false;
  const bool is_traced = context.trace != nullptr;
  if (!target.is_in_whole_page || spread >= kNear || ((first | spread) & (access.bytes - 1)) != 0 ||
      (is_traced && access.space == Space::kConstant))
    return locate_each(context, op, mask, access, places);

  u64 origin = first;  // what `target` translates
  if (spread >= (is_traced ? exec::PageTable::kGranuleBytes : exec::PageTable::kPageBytes))
    target = look_up_near(context, places.offsets, origin);
  if (!target.is_in_whole_page || (writes && !target.is_writable) ||
      (is_traced && (target.physical == 0 || !std::has_single_bit(target.allocation))))
    return locate_each(context, op, mask, access, places);
  if (context.observer != nullptr)
    context.observer->on_access(context, op, access, mask, places.offsets);
  if (!writes && access.space != Space::kConstant) exec::note_load(context, target.allocation);
  if (context.grid->survey != nullptr)
    exec::survey_lanes(context, places.offsets, mask, access.bytes, writes);
  if (!is_traced) return true;

  if (places.is_uniform && !writes && !context.log->holds(first) &&
      !exec::has_pending_updates(context)) {
    exec::record_range(context, first, target.physical, access.bytes);
    return true;
  }
  Lanes<u64> physical;
  for (u32 lane = 0; lane < kWarpSize; ++lane)
    physical[lane] = places.offsets[lane] + (target.physical - origin);
  places.is_uniform = false;  // The log may send the active lanes elsewhere.
  return exec::record_global(context, {mask, access.bytes, access.intent}, places.offsets,
                             physical);
}

}  // namespace warpsim::isa
