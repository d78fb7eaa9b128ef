#include "exec/access.h"

#include <algorithm>
#include <cstring>

namespace warpsim::exec {
namespace {

struct LanesBySpace {
  LaneMask global = 0;
  LaneMask shared = 0;
  LaneMask local = 0;
  LaneMask parameter = 0;
};

// Generic addresses in a window become offsets in that space.
LanesBySpace classify(const Block& block, Space space, LaneMask lanes, Lanes<u64>& addresses) {
  switch (space) {
    case Space::kShared:
      return {.shared = lanes};
    case Space::kLocal:
      return {.local = lanes};
    case Space::kParameter:
      return {.parameter = lanes};
    case Space::kGeneric:
      break;
    default:
      return {.global = lanes};
  }
  LanesBySpace split;
  for (const u32 lane : SetBits(lanes)) {
    const u64 window = window_of(addresses[lane]);
    LaneMask& group = window == kSharedWindow      ? split.shared
                      : window == kLocalWindow     ? split.local
                      : window == kParameterWindow ? split.parameter
                                                   : split.global;
    group |= kLaneBit[lane];
    if (&group != &split.global) addresses[lane] -= window;
    if (&group == &split.shared) addresses[lane] = shared_of_generic(block, addresses[lane]);
  }
  return split;
}

void move_lanes(Lanes<u64>& addresses, LaneMask lanes, u64 distance) {
  for (u32 lane = 0; lane < kWarpSize; ++lane)
    addresses[lane] += distance & ones_if_in<u64>(lanes, lane);
}

class Resolver {
 public:
  Resolver(Context& context, const MicroOp& op, Access access, Lanes<u64>& addresses)
      : context_(context), op_(op), access_(access), addresses_(addresses) {}

  // The lanes of most accesses lie together, and are checked by their bounds.
  Resolved resolve(LaneMask lanes) {
    const Bounds bounds = Bounds::of(addresses_, lanes);
    if (lanes == 0 || (bounds.bits & (access_.bytes - 1)) != 0) return resolve_each(lanes);
    const u64 window = access_.space == Space::kGeneric ? window_of(bounds.lowest) : 0;
    if (access_.space == Space::kShared || window == kSharedWindow)
      return resolve_in_own_shared(lanes, bounds, window);
    if (access_.space == Space::kLocal || window == kLocalWindow)
      return resolve_in_stack(lanes, bounds, window);
    return access_.space == Space::kParameter ? resolve_each(lanes)
                                              : resolve_in_page(lanes, bounds);
  }

 private:
  Resolved resolve_in_own_shared(LaneMask lanes, Bounds bounds, u64 window) {
    const u32 base = context_.shared_base;
    const u64 start = window != 0 ? generic_of_shared(*context_.block, base) : base;
    if (bounds.lowest < start || bounds.highest - start >= starts_within(context_.shared_bytes))
      return resolve_each(lanes);
    Lanes<u32> offsets;
    for (u32 lane = 0; lane < kWarpSize; ++lane) offsets[lane] = addresses_[lane] - start + base;
    move_lanes(addresses_, lanes, address_of(context_.shared) - start);
    note_shared(lanes, offsets);
    return {};
  }

  Resolved resolve_in_stack(LaneMask lanes, Bounds bounds, u64 window) {
    if (is_update() || bounds.highest - window >= starts_within(context_.warp->local_bytes()))
      return resolve_each(lanes);
    move_lanes(addresses_, lanes, -window);
    note_local(lanes);
    LocalMemory& memory = context_.warp->local_memory;
    if (bounds.lowest != bounds.highest) {
      for (const u32 lane : SetBits(lanes))
        addresses_[lane] = address_of(memory.at(lane, addresses_[lane]));
      return {};
    }
    const u64 first = address_of(memory.at(0, bounds.lowest - window));
    Lanes<u64> places;
    for (u64 lane = 0; lane < kWarpSize; ++lane)
      places[lane] = first + lane * LocalMemory::kPieceBytes;
    blend(addresses_.data(), places.data(), lanes);
    return {};
  }

  Resolved resolve_in_page(LaneMask lanes, Bounds bounds) {
    const PageTable::Translation target =
        context_.pages->look_up_within_page(bounds.lowest, bounds.highest);
    if (!target.is_in_whole_page || (!target.is_writable && access_.intent != Intent::kRead))
      return resolve_each(lanes);
    Lanes<u64> physical;
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      physical[lane] =
          (addresses_[lane] + (target.physical - bounds.lowest)) & ones_if_in<u64>(lanes, lane);
    }
    return note_global(lanes, target.allocation, physical) ? Resolved{.global = lanes}
                                                           : Resolved{.must_retry = true};
  }

  [[gnu::noinline]] Resolved resolve_each(LaneMask lanes) {
    for (const u32 lane : SetBits(lanes)) {
      if ((addresses_[lane] & (access_.bytes - 1)) != 0)
        reject(Status::kMisalignedAddress, lane, "misaligned");
    }
    const LanesBySpace split = classify(*context_.block, access_.space, lanes, addresses_);
    if (split.global != 0 && !global(split.global)) return {.must_retry = true};
    if (split.shared != 0) shared(split.shared);
    if (split.local != 0) local(split.local);
    if (split.parameter != 0) parameter(split.parameter);
    return {.global = split.global};
  }

  // Returns false if the access must wait for the window to end.
  bool global(LaneMask lanes) {
    Lanes<u64> physical{};
    AllocationSet allocations = 0;
    for (LaneMask left = lanes; left != 0;) {
      const u32 first = std::countr_zero(left);
      const u64 looked_up = addresses_[first];
      const PageTable::Translation target = context_.pages->look_up(looked_up, access_.bytes);
      if (target.physical == 0) reject(Status::kIllegalAddress, first, "unmapped");
      if (!target.is_writable && access_.intent != Intent::kRead)
        reject(Status::kIllegalAddress, first, "read-only");
      allocations |= target.allocation;
      // The next lanes need no look-up while they are this near. Only reads need the allocations.
      const u64 reach = !target.is_in_whole_page          ? 1
                        : access_.intent == Intent::kRead ? PageTable::kGranuleBytes
                                                          : PageTable::kPageBytes;
      for (u32 lane = first; left != 0 && (addresses_[lane] ^ looked_up) < reach;
           lane = std::countr_zero(left &= left - 1))
        physical[lane] = target.physical + (addresses_[lane] - looked_up);
    }
    return note_global(lanes, allocations, physical);
  }

  bool note_global(LaneMask lanes, AllocationSet allocations, const Lanes<u64>& physical) {
    if (access_.intent == Intent::kRead && access_.space != Space::kConstant)
      note_load(context_, allocations);
    if (context_.grid->survey != nullptr) {
      survey_lanes(context_, addresses_, lanes, access_.bytes, access_.intent != Intent::kRead);
      if (is_update()) survey_collisions(context_, addresses_, lanes);
    }
    if (context_.trace == nullptr) return true;
    if (access_.space == Space::kConstant) {
      context_.addresses->constant(*context_.trace, addresses_, lanes, false);
      return true;
    }
    return record_global(context_, shape_of(lanes), addresses_, physical);
  }

  void shared(LaneMask lanes) {
    Lanes<u32> offsets;
    std::ranges::copy(addresses_, offsets.begin());
    bool is_remote = false;
    const u64 base = context_.shared_base;
    const u64 host_base = address_of(context_.shared) - base;
    const u64 starts = starts_within(context_.shared_bytes);
    for (const u32 lane : SetBits(lanes)) {
      if (addresses_[lane] - base < starts) [[likely]] {
        addresses_[lane] += host_base;
      } else if (addresses_[lane] - base > kOffsetMask &&
                 context_.grid->launch.is_cluster_explicit) {
        const SharedPlace place =
            locate_shared(context_, op_, lane, addresses_[lane], access_.bytes, 1);
        is_remote |= place.rank != context_.block->rank();
        addresses_[lane] = address_of(place.data);
      } else {
        addresses_[lane] -= context_.shared_base;
        reject(Status::kIllegalAddress, lane, "out-of-range shared");
      }
    }
    if (is_remote && context_.trace != nullptr) context_.trace->records.back().is_remote = 1;
    note_shared(lanes, offsets);
  }

  // The number of offsets at which an access of this size fits.
  [[nodiscard]] u64 starts_within(u64 bytes) const {
    return std::max<u64>(bytes + 1, access_.bytes) - access_.bytes;
  }

  void note_shared(LaneMask lanes, const Lanes<u32>& offsets) {
    if (context_.grid->survey != nullptr) survey_banks(context_, offsets, lanes, is_update());
    if (context_.trace != nullptr)
      context_.addresses->shared(*context_.trace, offsets, shape_of(lanes));
  }

  void local(LaneMask lanes) {
    Warp& warp = *context_.warp;
    const auto is_dynamic = [&](u32 lane) {
      return warp.dynamic_stack && addresses_[lane] >= DynamicStack::kBase;
    };
    for (const u32 lane : SetBits(lanes)) {
      if (access_.intent == Intent::kUpdate) reject(Status::kInvalidAddressSpace, lane, "local");
      check_bounds(
          lane,
          is_dynamic(lane) ? DynamicStack::kBase + warp.dynamic_stack->bytes : warp.local_bytes(),
          "out-of-range local");
    }
    note_local(lanes);
    for (const u32 lane : SetBits(lanes)) {
      addresses_[lane] =
          address_of(is_dynamic(lane) ? warp.dynamic_stack->memory.at(
                                            lane, addresses_[lane] - DynamicStack::kBase)
                                      : warp.local_memory.at(lane, addresses_[lane]));
    }
  }

  void parameter(LaneMask lanes) {
    std::vector<std::byte>& arguments = context_.grid->launch.arguments;
    if (context_.trace != nullptr)
      context_.addresses->constant(*context_.trace, addresses_, lanes, true);
    for (const u32 lane : SetBits(lanes)) {
      if (access_.intent != Intent::kRead)
        reject(Status::kIllegalAddress, lane, "read-only parameter");
      check_bounds(lane, arguments.size(), "out-of-range parameter");
      addresses_[lane] += address_of(arguments.data());
    }
  }

  [[noreturn]] void reject(Status status, u32 lane, std::string_view kind) const {
    const char* verb = is_update() ? "update" : access_.intent == Intent::kRead ? "read" : "write";
    context_.fault(status, op_, lane,
                   fmt::format("{} of {} bytes at {} address {:#x}", verb, access_.bytes, kind,
                               addresses_[lane]));
  }

  void check_bounds(u32 lane, u64 size, std::string_view kind) const {
    if (addresses_[lane] >= size || access_.bytes > size - addresses_[lane]) {
      reject(Status::kIllegalAddress, lane, kind);
    }
  }

  [[nodiscard]] bool is_update() const { return access_.intent >= Intent::kUpdate; }
  [[nodiscard]] Shape shape_of(LaneMask lanes) const {
    return {lanes, access_.bytes, access_.intent};
  }

  void note_local(LaneMask lanes) const {
    const Grid& grid = *context_.grid;
    // Arguments of calls are kept in local memory here, but in registers on hardware.
    if (context_.trace == nullptr || grid.kernel().infos[op_.index].cost.is_free()) return;
    const u64 stack_bytes =
        round_up(std::max(grid.kernel().functions[0].stack_bytes, grid.launch.stack_limit), 4) + 4;
    context_.addresses->local(*context_.trace, context_.warp->slot, stack_bytes, addresses_,
                              shape_of(lanes));
    pause_if_trace_is_full(context_);
  }

  Context& context_;
  const MicroOp& op_;
  Access access_;
  Lanes<u64>& addresses_;
};

Resolved resolve_with(Resolver& resolver, LaneMask lanes) { return resolver.resolve(lanes); }

template <class Offset>
void show(const Context& context, const MicroOp& op, Access access, LaneMask lanes,
          const Offset* bases, Offset displacement) {
  Lanes<u64> addresses;
  for (u32 lane = 0; lane < kWarpSize; ++lane) addresses[lane] = Offset{bases[lane] + displacement};
  context.observer->on_access(context, op, access, lanes, addresses);
}

}  // namespace

void show_access(const Context& context, const MicroOp& op, Access access, LaneMask lanes,
                 const u32* bases, u32 displacement) {
  if (context.observer->on_shared(context, op, access, lanes, bases, displacement)) return;
  run_vectorised<show<u32>>(context.grid->kernel().simd, context, op, access, lanes, bases,
                            displacement);
}

void show_access(const Context& context, const MicroOp& op, Access access, LaneMask lanes,
                 const u64* bases, u64 displacement) {
  run_vectorised<show<u64>>(context.grid->kernel().simd, context, op, access, lanes, bases,
                            displacement);
}

Resolved resolve(Context& context, const MicroOp& op, Access access, LaneMask lanes,
                 Lanes<u64>& addresses) {
  if (context.observer != nullptr)
    context.observer->on_access(context, op, access, lanes, addresses);
  Resolver resolver(context, op, access, addresses);
  return run_vectorised<resolve_with>(context.grid->kernel().simd, resolver, lanes);
}

bool record_global(Context& context, Shape shape, Lanes<u64>& addresses,
                   const Lanes<u64>& physical) {
  StoreLog& log = *context.log;
  if (shape.intent >= Intent::kUpdate) {
    for (const u32 lane : SetBits(shape.lanes)) log.mark_updated(physical[lane] / kLineBytes);
  } else if (has_pending_updates(context)) {
    for (const u32 lane : SetBits(shape.lanes)) {
      if (!log.may_be_updated(physical[lane] / kLineBytes)) continue;
      context.request = Request::kRetryAfterWindow;
      return false;
    }
  }
  context.addresses->global(*context.trace, addresses, physical, shape);
  pause_if_trace_is_full(context);
  if (shape.intent == Intent::kRead) log.redirect_reads(addresses, shape.lanes);
  if (shape.intent == Intent::kWrite) log.redirect_writes(addresses, shape.lanes, shape.bytes);
  return true;
}

void record_range(Context& context, u64 address, u64 physical, u32 bytes) {
  Trace& trace = *context.trace;
  const std::size_t before = trace.lines.size();
  context.addresses->range(trace.lines, address, physical, bytes);
  trace.records.back().lines += trace.lines.size() - before;
  pause_if_trace_is_full(context);
}

bool must_settle(Context& context) {
  if (!has_pending_updates(context)) return false;
  context.request = Request::kRetryAfterWindow;
  return true;
}

void read_for_lane(Context& context, const MicroOp& op, u32 lane, u64 address, void* to,
                   u32 bytes) {
  Lanes<u64> addresses;
  addresses[lane] = address;
  Trace* const trace = std::exchange(context.trace, nullptr);
  observe::Observer* const observer = std::exchange(context.observer, nullptr);
  const Resolved resolved =
      resolve(context, op, {Space::kGeneric, bytes}, kLaneBit[lane], addresses);
  context.observer = observer;
  context.trace = trace;
  if (context.log != nullptr) context.log->redirect_reads(addresses, resolved.global);
  std::memcpy(to, host_pointer(addresses[lane]), bytes);
}

void write_for_lane(Context& context, const MicroOp& op, u32 lane, u64 address,
                    const std::byte* from, u32 bytes) {
  Lanes<u64> addresses{};
  addresses[lane] = address;
  Trace* const trace = std::exchange(context.trace, nullptr);
  const Resolved resolved =
      resolve(context, op, {Space::kGeneric, bytes, Intent::kWrite}, kLaneBit[lane], addresses);
  context.trace = trace;
  if (context.log != nullptr && resolved.global != 0)
    return context.log->write(address, from, bytes);
  std::memcpy(host_pointer(addresses[lane]), from, bytes);
}

}  // namespace warpsim::exec
