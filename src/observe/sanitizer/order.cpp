#include "observe/sanitizer/order.h"

#include <algorithm>

namespace warpsim::observe {
namespace {

using exec::kWarpSize;
using exec::SetBits;

void merge(std::array<u32, kWarpSize>& into, const std::array<u32, kWarpSize>& from) {
  for (u32 i = 0; i < kWarpSize; ++i) into[i] = std::max(into[i], from[i]);
}

}  // namespace

void Order::join_lanes(u32 warp, exec::LaneMask lanes, bool are_all) {
  WarpState& state = warps_[warp];
  ++state.now;
  if (are_all) {
    state.warps[warp] = state.now;
    return;
  }
  state.lanes.resize(kWarpSize);
  Clock known{};
  for (const u32 lane : SetBits(lanes)) merge(known, state.lanes[lane]);
  for (const u32 lane : SetBits(lanes)) known[lane] = state.now;
  for (const u32 lane : SetBits(lanes)) state.lanes[lane] = known;
}

void Order::publish(u32 warp, Clock& clock) {
  merge(clock, warps_[warp].warps);
  clock[warp] = ++warps_[warp].now;
}

void Order::pass_barrier(u32 arrived, u32 waiting) {
  Clock known{};
  for (u32 warp = 0; warp < warps_.size(); ++warp) {
    if ((arrived >> warp) % 2 != 0) publish(warp, known);
  }
  for (const u32 warp : SetBits(waiting)) merge(warps_[warp].warps, known);
}

void Order::release(u32 warp, u64 object) { publish(warp, objects_[object]); }

void Order::acquire(u32 warp, u64 object) { merge(warps_[warp].warps, objects_[object]); }

}  // namespace warpsim::observe
