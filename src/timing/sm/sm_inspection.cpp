// What an SM shows to a debugger.
#include "timing/sm/sm.h"

namespace warpsim::timing {
namespace {

// Empty if the cycle at which the warp is ready is known.
std::string_view reason_of(Sleep sleep) {
  switch (sleep) {
    case Sleep::kLoad:
      return counter_of(Stall::kGlobalMemory).name;
    case Sleep::kWrites:
    case Sleep::kPrerequisite:
      return counter_of(Stall::kFence).name;
    case Sleep::kBarrier:
      return counter_of(Stall::kBarrier).name;
    case Sleep::kCongestion:
      return counter_of(Stall::kMemoryQueue).name;
    default:
      return {};
  }
}

}  // namespace

std::optional<Inspector::WarpState> Sm::state_of(const exec::Warp& wanted, Cycle now) const {
  if (!is_resident(wanted.slot) || warps_[wanted.slot].warp != &wanted) return std::nullopt;
  const WarpSlot& warp = warps_[wanted.slot];
  Inspector::WarpState state{.sub_core = warp.sub_core,
                             .op = warp.buffer.is_empty() ? warp.next_op : warp.buffer.record->op,
                             .ahead = static_cast<u32>(warp.buffer.end - warp.buffer.record),
                             .ready = warp.ready.until(),
                             .reason = counter_of(warp.ready.reason()).name};
  if (const std::string_view reason = reason_of(warp.sleep); !reason.empty()) {
    state.ready = kNever;
    state.reason = reason;
  } else if (warp.sleep == Sleep::kWindow) {
    state.ready = std::max(state.ready, window_end_);
  } else if (warp.sleep == Sleep::kAwake && warp.buffer.is_empty() && !warp.is_unexecuted) {
    // It has stopped while it is being fetched.
    const Wait operands =
        warp.scoreboard.operands_of(warp.ops[state.op].dependences, guard_latency_);
    const Wait ready = operands.or_later({now + kOneCycle, Stall::kFetch});
    state.ready = std::min(ready.until(), kNever);
    state.reason = counter_of(ready.reason()).name;
  } else if (warp.sleep == Sleep::kAwake && warp.step != nullptr && state.ready <= now) {
    const Cycle pipe_free = sub_cores_[warp.sub_core].free_at(warp.step->pipe);
    state.ready = std::max(pipe_free, now + kOneCycle);
    state.reason =
        counter_of(pipe_free > now + kOneCycle ? stall_at(warp.step->pipe) : Stall::kNotSelected)
            .name;
  }
  const std::span<const Wait> entries = warp.scoreboard.entries();
  for (u32 entry = Dependences::kNeverRead + 1; entry < entries.size(); ++entry) {
    if (entries[entry].until() <= now) continue;
    state.scoreboard.push_back({warp.block->grid->program->register_of(entry),
                                std::min(entries[entry].until(), kNever),
                                counter_of(entries[entry].reason()).name});
  }
  return state;
}

std::vector<Inspector::Queue> Sm::queues(Cycle now) const {
  std::vector<Inspector::Queue> all;
  for (u32 index = 0; index < sub_cores_.size(); ++index) {
    const std::span<const Cycle> leaves = lsu_.leaving(index);
    all.push_back({fmt::format("sub-core {}, memory queue", index),
                   std::ranges::count_if(leaves, [now](Cycle leaving) { return leaving > now; }),
                   std::ranges::max(leaves)});
    for (u32 number = 0; number < kPipeCount; ++number) {
      const auto pipe = static_cast<Pipe>(number);
      const Cycle free = sub_cores_[index].free_at(pipe);
      if (free > now + kOneCycle)
        all.push_back({fmt::format("sub-core {}, {}", index, counter_of(pipe).name), {}, free});
    }
  }
  all.push_back({"data path of L1 and shared memory", {}, lsu_.data_path_free_at()});
  all.push_back({"warps that wait for room in L1", congested_.size()});
  all.push_back({"L1's misses", lsu_.l1.misses()});
  all.push_back(
      {"requests on their way to L2 and back", lsu_.port.in_flight(), lsu_.port.free_at()});
  return all;
}

}  // namespace warpsim::timing
