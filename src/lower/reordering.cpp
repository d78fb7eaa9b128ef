#include "lower/reordering.h"

#include <algorithm>
#include <utility>

namespace warpsim::lower {

Reordering::Reordering(const Dependences& dependences, std::vector<u32> order, s32 pressure)
    : dependences_(dependences), order_(std::move(order)), index_of_(order_.size()) {
  for (const Dependences::Node& node : dependences.nodes()) waiting_for_.push_back(node.leaders);
  for (const Dependences::Holding& holding : dependences.holdings())
    reads_left_.push_back(holding.readers.size() + (holding.outlives ? 1 : 0));
  std::vector<u32> reads_left = reads_left_;
  for (const u32 node : order_) {
    index_of_[node] = pressure_.size();
    pressure_.push_back(pressure);
    pressure += weight_of_results(node);
    for (const u32 id : dependences.nodes()[node].reads)
      pressure -= --reads_left[id] == 0 ? dependences.holdings()[id].weight : 0;
  }
}

s32 Reordering::weight_of_results(u32 node) const {
  s32 weight = 0;
  for (const u32 id : dependences_.nodes()[node].writes)
    weight += reads_left_[id] != 0 ? dependences_.holdings()[id].weight : 0;
  return weight;
}

s32 Reordering::growth(u32 place) const {
  s32 growth = weight_of_results(at(place));
  for (const u32 id : dependences_.nodes()[at(place)].reads)
    growth -= reads_left_[id] == 1 ? dependences_.holdings()[id].weight : 0;
  return growth;
}

void Reordering::take(u32 place) {
  const u32 node = at(place);
  const u32 index = taken_ + place;
  // Those that it passes move back by one, and run with its results held.
  const s32 results = weight_of_results(node);
  for (u32 i = index; i > taken_; --i) {
    order_[i] = order_[i - 1];
    index_of_[order_[i]] = i;
    pressure_[i] = pressure_[i - 1] + results;
  }
  order_[taken_] = node;
  index_of_[node] = taken_++;

  // A value that it was the last to read now dies sooner.
  for (const u32 id : dependences_.nodes()[node].reads) {
    --reads_left_[id];
    const Dependences::Holding& holding = dependences_.holdings()[id];
    if (place == 0 || holding.outlives) continue;
    u32 last = 0;
    for (auto reader = holding.readers.rbegin(); reader != holding.readers.rend() && last < index;
         ++reader)
      last = std::max(last, index_of_[*reader]);
    for (u32 i = last + 1; i <= index; ++i) pressure_[i] -= holding.weight;
  }
  for (const Dependences::Follower& follower : dependences_.nodes()[node].followers)
    --waiting_for_[follower.node];
}

}  // namespace warpsim::lower
