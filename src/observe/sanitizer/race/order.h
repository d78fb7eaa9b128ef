// Which earlier accesses of its grid a block's threads are sure to come after. Apart from barriers
// and warp operations, one lane acts for its whole warp.
#pragma once

#include <vector>

#include "exec/consistency.h"
#include "observe/sanitizer/race/view.h"

namespace warpsim::observe::race {

using exec::Scope;

// Within a grid the scopes of a block, a cluster and the GPU differ.
constexpr u32 kLevels = 3;
constexpr u32 levels_in(Scope scope) { return std::min(static_cast<u32>(scope), kLevels); }

// What a warp knows, or what has been left at a barrier or a flag in shared memory.
struct Knowledge {
  void learn(const Knowledge& other);
  // Most kernels have no fence, and so no views. The narrowest level has all that is fenced.
  [[nodiscard]] bool has_views() const {
    return !acquired.is_empty() || !fenced[0].is_empty() || observed != decltype(observed){};
  }
  // Whether a flag has told of the access, with or without the fence that should follow.
  [[nodiscard]] bool has_observed(u32 block, u32 warp, u32 time) const;
  [[nodiscard]] bool has_heard_of(u32 block) const;

  Clock warps{};  // of its own block
  View acquired;
  std::array<View, kLevels> observed;  // A fence of that level acquires it.
  std::array<View, kLevels> fenced;    // A strong write of that level releases it.
};

class Order {
 public:
  void start(u32 block, u64 blocks, u32 warps);

  // The time of what the warp does now.
  [[nodiscard]] u32 now(u32 warp) const { return warps_[warp].now; }
  [[nodiscard]] const Knowledge& of(u32 warp) const { return warps_[warp].knows; }
  // The lanes of a warp whose accesses at that time `lane` comes after, itself among them.
  [[nodiscard]] exec::LaneMask lanes_before(u32 warp, u32 lane, u32 time) const;
  // It changes whenever any of its warps learns something of another.
  [[nodiscard]] u32 generation() const { return generation_; }
  void note_news() { ++generation_; }

  void join_lanes(u32 warp, exec::LaneMask lanes, bool are_all);
  // Both are masks of warps.
  void pass_barrier(u32 arrived, u32 waiting);

  void release(u32 warp, Knowledge& into);
  void acquire(u32 warp, const Knowledge& from);
  // The same in terms that mean as much to other blocks.
  [[nodiscard]] Knowledge exported(Knowledge own) const;
  void release_outwards(u32 warp, Knowledge& into);

  void fence(u32 warp, exec::Consistency fence);
  // All that comes before what the warp does next.
  View snapshot(u32 warp);
  // The part of that in its own block.
  Clock past_of(u32 warp);
  // It has read a flag that was released at this level.
  void observe(u32 warp, u32 level, const View& view, bool acquires);

 private:
  struct WarpState {
    u32 now = 0;
    Knowledge knows;
    std::vector<Clock> lanes;  // for each lane; empty until only some of them meet
  };

  void learn_of_own_block(Knowledge& knows);

  u32 block_ = 0;
  u64 blocks_ = 0;
  u32 generation_ = 0;
  std::vector<WarpState> warps_;
};

}  // namespace warpsim::observe::race
