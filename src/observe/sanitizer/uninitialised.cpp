#include "observe/sanitizer/uninitialised.h"

namespace warpsim::observe {
namespace {

constexpr u32 kWidest = 32;

u32 bits_for(u32 bytes) { return (u64{1} << bytes) - 1; }

u64 key_of(const Context& context, u32 lane, const Reach& reach, u32 byte) {
  const u64 owner =
      reach.space == Space::kLocal ? context.warp->index() * exec::kWarpSize + lane + 1 : 0;
  return owner << 32 | (reach.address + byte);
}

}  // namespace

void Uninitialised::start(const exec::Block& block) {
  const exec::Grid& grid = block.grid();
  BlockState state{Written(grid.shared_bytes),
                   std::vector<GarbageInRegisters>(grid.occupancy.per_block.warps)};
  // The other blocks of a cluster may write any of it.
  if (grid.launch.cluster.volume() > 1) state.shared.set(0, grid.shared_bytes);
  blocks_.insert_or_assign(&block, std::move(state));
}

void Uninitialised::end(const exec::Block& block) {
  blocks_.erase(&block);
  last_ = {};
}

Uninitialised::BlockState& Uninitialised::state_of(const Context& context) {
  if (last_.first != context.block) last_ = {context.block, &blocks_.at(context.block)};
  return *last_.second;
}

void Uninitialised::execute(const Context& context, const MicroOp& op, LaneMask lanes) {
  GarbageInRegisters& registers = state_of(context).warps[context.warp->index()];
  if (registers.is_empty()) return;
  if (op.flow >= exec::Flow::kBranch) {
    const LaneMask active = context.warp->groups().running().lanes;
    if (const Garbage* garbage = registers.find(context, op.guard, active))
      report(garbage->origin, "decides the branch", op.index);
  }
  if (unit_of(context, op) == exec::Unit::kAtomic) {
    for (u32 i = 1; i < op.source_count; ++i) {
      if (const Garbage* garbage = registers.find(context, op.source(i), lanes))
        report(garbage->origin, "is used by the atomic", op.index);
    }
  }
  if (op.space != Space::kNone && op.source_count != 0) {
    if (const Garbage* garbage = registers.find(context, op.source(), lanes))
      report(garbage->origin, "is part of the address", op.index);
  }
  if (lanes != 0) registers.execute(context, op, lanes);
}

Written* Uninitialised::written_in(BlockState& state, Space space, Allocations::Entry* entry) {
  if (space == Space::kShared) return &state.shared;
  return entry != nullptr && entry->written ? &*entry->written : nullptr;
}

bool Uninitialised::access_cleanly(const Context& context, const WarpReach& reach, LaneMask lanes,
                                   const Lanes<u64>& addresses, Allocations::Entry* entry) {
  const Reach& whole = reach.whole;
  if (whole.is_in_other_block) return true;
  BlockState& state = state_of(context);
  if (!state.stored.empty() ||
      (whole.action != Action::kRead && !state.warps[context.warp->index()].is_empty()))
    return false;
  Written* written = written_in(state, whole.space, entry);
  if (written == nullptr) return true;
  const u64 start = entry != nullptr ? entry->allocation.address : 0;
  constexpr u32 kShortRange = 2048;
  if (whole.bytes <= kShortRange && written->has_all(whole.address - start, whole.bytes))
    return true;
  for (const u32 lane : SetBits(lanes)) {
    const u64 offset = addresses[lane] + reach.displacement - start;
    if (whole.action == Action::kWrite) {
      written->set(offset, reach.lane_bytes);
    } else if (!written->has_all(offset, reach.lane_bytes)) {
      return false;
    }
  }
  return true;
}

void Uninitialised::access(const Context& context, const MicroOp& op, u32 lane, const Reach& reach,
                           Allocations::Entry* entry) {
  if (reach.is_in_other_block) return;
  BlockState& state = state_of(context);
  Written* written = written_in(state, reach.space, entry);
  const u64 offset = reach.address - (entry != nullptr ? entry->allocation.address : 0);

  if (reach.action != Action::kWrite && reach.bytes <= kWidest) {
    u32 missing = written != nullptr ? written->missing(offset, reach.bytes) : 0;
    for (u32 i = 0; reach.space == Space::kLocal && !state.stored.empty() && i < reach.bytes; ++i)
      missing |= state.stored.count(key_of(context, lane, reach, i)) << i;
    // Another process may have written what is shared with it.
    if (missing != 0 && (entry == nullptr || memory_.is_private(reach.address)))
      load(context, op, lane, reach, missing);
  }
  if (reach.action == Action::kRead) return;
  if (written != nullptr) written->set(offset, reach.bytes);
  if (reach.bytes <= kWidest) store(context, op, lane, reach);
}

void Uninitialised::load(const Context& context, const MicroOp& op, u32 lane, const Reach& reach,
                         u32 missing) {
  BlockState& state = state_of(context);
  Origin origin{Site::of(context, op, lane), reach, missing != bits_for(reach.bytes)};
  if (reach.space != Space::kGlobal) {
    const auto found = state.stored.find(key_of(context, lane, reach, std::countr_zero(missing)));
    if (found != state.stored.end()) origin = found->second;
  }
  if (reach.action == Action::kUpdate || !moves_elements(context, op)) {
    if (!origin.may_be_padding) report(origin);
    return;
  }
  const u32 size = reach.bytes / op.result_count;
  for (u32 i = 0; i < op.result_count; ++i) {
    state.warps[context.warp->index()].load(context, op.result(i), lane,
                                            missing >> i * size & bits_for(size), origin);
  }
}

void Uninitialised::store(const Context& context, const MicroOp& op, u32 lane, const Reach& reach) {
  BlockState& state = state_of(context);
  for (u32 i = 0; reach.space != Space::kGlobal && !state.stored.empty() && i < reach.bytes; ++i)
    state.stored.erase(key_of(context, lane, reach, i));
  const GarbageInRegisters& registers = state.warps[context.warp->index()];
  if (registers.is_empty() || reach.action != Action::kWrite || !moves_elements(context, op))
    return;

  const u32 size = reach.bytes / (op.source_count - 1);
  for (u32 i = 0; i + 1 < op.source_count; ++i) {
    const Garbage* garbage = registers.find(context, op.source(1 + i), exec::kLaneBit[lane]);
    for (u32 byte = 0; garbage != nullptr && byte < size; ++byte) {
      if (static_cast<u8>(garbage->difference[lane] >> 8 * byte) == 0) continue;
      if (reach.space == Space::kGlobal) {
        if (!garbage->origin.may_be_padding) report(garbage->origin, "is stored", op.index);
      } else {
        state.stored.emplace(key_of(context, lane, reach, i * size + byte), garbage->origin);
        if (reach.space == Space::kShared) state.shared.clear(reach.address + i * size + byte);
      }
    }
  }
}

void Uninitialised::report(const Origin& origin, std::string_view use, u32 op_of_use) {
  verdict_.add("uninitialised memory", origin.site, [&] {
    const exec::Grid& grid = origin.site.block->grid();
    const u64 address = origin.reach.address;
    std::string text = origin.reach.text();
    if (origin.reach.space == Space::kShared) {
      text += ", " + shared_place(grid, address);
    } else if (const Allocations::Entry* entry = allocations_.near(address)) {
      text += ", " + entry->place_of(address);
    }
    text += "\n  nothing has written it";
    if (use.empty()) return text;
    return fmt::format("{}, and what comes of it {} at {}", text, use,
                       grid.kernel().place(op_of_use));
  });
}

}  // namespace warpsim::observe
