#include "observe/sanitizer/race/order.h"

namespace warpsim::observe::race {
namespace {

using exec::kWarpSize;
using exec::SetBits;

// The levels mostly hold the same, and are then joined once.
void learn_levels(std::array<View, kLevels>& into, const std::array<View, kLevels>& from) {
  if (into == from) return;
  const std::array<View, kLevels> before = into;
  for (u32 level = 0; level < kLevels; ++level) {
    if (level != 0 && before[level] == before[level - 1] && from[level] == from[level - 1]) {
      into[level] = into[level - 1];
    } else {
      into[level].learn(from[level]);
    }
  }
}

}  // namespace

void Knowledge::learn(const Knowledge& other) {
  merge(warps, other.warps);
  if (!other.has_views()) return;
  acquired.learn(other.acquired);
  learn_levels(observed, other.observed);
  learn_levels(fenced, other.fenced);
}

bool Knowledge::has_observed(u32 block, u32 warp, u32 time) const {
  return observed[0].knows(block, warp, time) || observed[1].knows(block, warp, time) ||
         observed[2].knows(block, warp, time);
}

bool Knowledge::has_heard_of(u32 block) const {
  const auto has_block = [block](const View& view) { return view.of(block) != nullptr; };
  return has_block(acquired) || std::ranges::any_of(observed, has_block);
}

void Order::start(u32 block, u64 blocks, u32 warps) {
  block_ = block;
  blocks_ = blocks;
  warps_.assign(warps, {});
}

exec::LaneMask Order::lanes_before(u32 warp, u32 lane, u32 time) const {
  const std::vector<Clock>& lanes = warps_[warp].lanes;
  exec::LaneMask before = exec::kLaneBit[lane];
  for (u32 other = 0; other < lanes.size(); ++other)
    before |= time < lanes[lane][other] ? exec::kLaneBit[other] : 0;
  return before;
}

void Order::join_lanes(u32 warp, exec::LaneMask lanes, bool are_all) {
  WarpState& state = warps_[warp];
  ++state.now;
  if (are_all) {
    state.knows.warps[warp] = state.now;
    return;
  }
  state.lanes.resize(kWarpSize);
  Clock known{};
  for (const u32 lane : SetBits(lanes)) merge(known, state.lanes[lane]);
  for (const u32 lane : SetBits(lanes)) known[lane] = state.now;
  for (const u32 lane : SetBits(lanes)) state.lanes[lane] = known;
}

void Order::pass_barrier(u32 arrived, u32 waiting) {
  Knowledge all;
  const u32 present = arrived & ((u64{1} << warps_.size()) - 1);
  // Nobody knows more of a warp than it does itself.
  const bool are_all = std::popcount(present) == std::ssize(warps_);
  for (const u32 warp : SetBits(present)) {
    if (!are_all || of(warp).has_views()) all.learn(of(warp));
    all.warps[warp] = ++warps_[warp].now;
  }
  // Those that wait have also arrived.
  for (const u32 warp : SetBits(waiting)) {
    warps_[warp].knows.warps = all.warps;
    if (all.has_views()) warps_[warp].knows = all;
  }
  ++generation_;
}

void Order::release(u32 warp, Knowledge& into) {
  into.learn(of(warp));
  into.warps[warp] = ++warps_[warp].now;
}

void Order::acquire(u32 warp, const Knowledge& from) {
  warps_[warp].knows.learn(from);
  learn_of_own_block(warps_[warp].knows);
}

void Order::learn_of_own_block(Knowledge& knows) {
  if (const Clock* own = knows.acquired.of(block_)) merge(knows.warps, *own);
  ++generation_;
}

Knowledge Order::exported(Knowledge own) const {
  own.acquired.learn({block_, blocks_, std::exchange(own.warps, {})});
  return own;
}

void Order::release_outwards(u32 warp, Knowledge& into) {
  Knowledge own;
  release(warp, own);
  into.learn(exported(std::move(own)));
}

void Order::fence(u32 warp, exec::Consistency fence) {
  Knowledge& knows = warps_[warp].knows;
  const u32 levels = levels_in(fence.scope);
  for (u32 level = 0; fence.acquires && level < levels; ++level)
    knows.acquired.learn(knows.observed[level]);
  learn_of_own_block(knows);
  if (!fence.releases) return;
  std::array<View, kLevels> released;
  std::fill_n(released.begin(), levels, snapshot(warp));
  learn_levels(knows.fenced, released);
}

View Order::snapshot(u32 warp) {
  View view = of(warp).acquired;
  view.learn({block_, blocks_, past_of(warp)});
  return view;
}

Clock Order::past_of(u32 warp) {
  Clock own = of(warp).warps;
  own[warp] = ++warps_[warp].now;
  return own;
}

void Order::observe(u32 warp, u32 level, const View& view, bool acquires) {
  Knowledge& knows = warps_[warp].knows;
  if (!acquires) return knows.observed[level].learn(view);
  knows.acquired.learn(view);
  learn_of_own_block(knows);
}

}  // namespace warpsim::observe::race
