// Which of a block's earlier accesses a thread is sure to come after: vector clocks between warps,
// and between the lanes of a warp.
#pragma once

#include <unordered_map>
#include <vector>

#include "exec/lanes.h"

namespace warpsim::observe {

class Order {
 public:
  explicit Order(u32 warps) : warps_(warps) {}

  // The time of what the warp does now.
  [[nodiscard]] u32 now(u32 warp) const { return warps_[warp].now; }
  [[nodiscard]] bool precedes(u32 earlier_thread, u32 time, u32 thread) const {
    using exec::kWarpSize;
    const WarpState& warp = warps_[thread / kWarpSize];
    if (earlier_thread == thread || time < warp.warps[earlier_thread / kWarpSize]) return true;
    return earlier_thread / kWarpSize == thread / kWarpSize && !warp.lanes.empty() &&
           time < warp.lanes[thread % kWarpSize][earlier_thread % kWarpSize];
  }
  // Whether its lanes have only ever met all together, so that they all know the same.
  [[nodiscard]] bool is_undivided(u32 warp) const { return warps_[warp].lanes.empty(); }

  void join_lanes(u32 warp, exec::LaneMask lanes, bool are_all);
  // Both are masks of warps.
  void pass_barrier(u32 arrived, u32 waiting);
  // Through a flag, an atomic or an mbarrier. One lane acts for its whole warp.
  void release(u32 warp, u64 object);
  void acquire(u32 warp, u64 object);

 private:
  // For each warp or lane, the time before which all its accesses are known.
  using Clock = std::array<u32, exec::kWarpSize>;

  struct WarpState {
    u32 now = 0;
    Clock warps{};
    std::vector<Clock> lanes;  // for each lane; empty until only some of them meet
  };

  void publish(u32 warp, Clock& clock);

  std::vector<WarpState> warps_;
  std::unordered_map<u64, Clock> objects_;
};

}  // namespace warpsim::observe
