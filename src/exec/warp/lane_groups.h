// Divergence and reconvergence. The lanes of a warp form groups, each at its own place. The group
// that is furthest behind runs, and groups that meet merge; lowering orders the code so that this
// is where the paths join.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "exec/kernel.h"

namespace warpsim::exec {

// A call that has not returned. The callee's registers lie above the caller's, so none is saved.
struct Frame {
  std::shared_ptr<const Frame> caller;
  u32 return_op = 0;
  u32 function = 0;
  u32 depth = 0;
  u32 stack_base = 0;
  RegisterCounts first_register{};
};

struct LaneGroup {
  enum class State : u8 {
    kReady,
    kYielded,  // it was polling, so the others run first
    kWaiting,  // at a collective micro-op, for lanes that are elsewhere
  };

  u32 op = 0;
  LaneMask lanes = 0;
  State state = State::kReady;
  std::shared_ptr<const Frame> frame{};  // null in the kernel itself
};

class LaneGroups {
 public:
  static constexpr u32 kNoRejoin = ~0U;

  void reset(LaneMask lanes);

  [[nodiscard]] LaneGroup& running() { return running_; }
  [[nodiscard]] const LaneGroup& running() const { return running_; }
  [[nodiscard]] std::vector<LaneGroup>& parked() { return parked_; }
  [[nodiscard]] const std::vector<LaneGroup>& parked() const { return parked_; }
  [[nodiscard]] bool is_converged() const { return parked_.empty(); }
  [[nodiscard]] bool has_others_to_run() const;
  // Whether lanes that were parked at `op` would make at least the third group.
  [[nodiscard]] bool would_be_third(u32 op) const {
    return !parked_.empty() && std::ranges::count(parked_, op, &LaneGroup::op) == 0;
  }
  [[nodiscard]] LaneMask live() const { return live_; }
  // The next micro-op at which the running group will meet another.
  [[nodiscard]] u32 rejoin() const { return rejoin_; }

  // Sends some of the running lanes elsewhere. Call choose() afterwards.
  void split(LaneMask lanes, u32 op, std::shared_ptr<const Frame> frame);
  void retire(LaneMask lanes);
  // Lets groups in `state` compete again.
  void release(LaneGroup::State state);

  // Merges the groups that have met, and picks the one to run.
  void choose() {
    if (!parked_.empty()) choose_among_parked();
  }

 private:
  void choose_among_parked();

  LaneGroup running_;
  u32 rejoin_ = kNoRejoin;
  LaneMask live_ = 0;
  std::vector<LaneGroup> parked_;
};

}  // namespace warpsim::exec
