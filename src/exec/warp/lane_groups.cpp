#include "exec/warp/lane_groups.h"

#include <algorithm>

namespace warpsim::exec {
namespace {

using State = LaneGroup::State;

bool same_calls(const Frame* a, const Frame* b) {
  for (; a != b; a = a->caller.get(), b = b->caller.get()) {
    if (a == nullptr || b == nullptr || a->return_op != b->return_op || a->function != b->function)
      return false;
  }
  return true;
}

bool have_met(const LaneGroup& a, const LaneGroup& b) {
  return a.op == b.op && same_calls(a.frame.get(), b.frame.get());
}

// The lowest runs. Lanes in a call go first, so that all return before the caller goes on.
u64 rank(const LaneGroup& group) {
  const u64 depth = group.frame ? group.frame->depth : 0;
  return u64{static_cast<u8>(group.state)} << 62 | ((1U << 24) - depth) << 32 | group.op;
}

}  // namespace

void LaneGroups::reset(LaneMask lanes) {
  running_ = {0, lanes};
  rejoin_ = kNoRejoin;
  live_ = lanes;
  parked_.clear();
}

bool LaneGroups::has_others_to_run() const {
  return std::ranges::any_of(parked_,
                             [](const LaneGroup& group) { return group.state != State::kWaiting; });
}

void LaneGroups::split(LaneMask lanes, u32 op, std::shared_ptr<const Frame> frame) {
  LaneGroup group{op, lanes, State::kReady, std::move(frame)};
  running_.lanes &= ~lanes;
  for (LaneGroup& other : parked_) {
    if (have_met(other, group)) {
      other.lanes |= lanes;
      other.state = State::kReady;
      return;
    }
  }
  parked_.push_back(std::move(group));
}

void LaneGroups::retire(LaneMask lanes) {
  running_.lanes &= ~lanes;
  live_ &= ~lanes;
  release(State::kWaiting);
}

void LaneGroups::release(State state) {
  for (LaneGroup& group : parked_) {
    if (group.state == state) group.state = State::kReady;
  }
}

void LaneGroups::choose_among_parked() {
  const auto remove = [this](LaneGroup& group) {
    if (&group != &parked_.back()) group = std::move(parked_.back());
    parked_.pop_back();
  };
  const auto absorb_company = [&] {
    for (std::size_t i = parked_.size(); i-- > 0;) {
      if (!have_met(parked_[i], running_)) continue;
      running_.lanes |= parked_[i].lanes;
      running_.state = std::min(running_.state, parked_[i].state);
      remove(parked_[i]);
    }
  };

  absorb_company();
  if (!parked_.empty()) {
    LaneGroup& best = *std::ranges::min_element(parked_, {}, rank);
    if (running_.lanes == 0 || rank(best) < rank(running_)) {
      std::swap(best, running_);
      if (best.lanes == 0) remove(best);
      absorb_company();
    }
  }
  if (running_.state == State::kYielded) {
    running_.state = State::kReady;
    release(State::kYielded);
  }
  rejoin_ = kNoRejoin;
  for (const LaneGroup& group : parked_) {
    if (group.op > running_.op) rejoin_ = std::min(rejoin_, group.op);
  }
}

}  // namespace warpsim::exec
