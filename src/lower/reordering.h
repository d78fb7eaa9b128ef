// Makes a new order of a stretch from an old one, an instruction at a time. It knows whether one
// can go ahead of its turn and leave registers for those that it passes.
#pragma once

#include <vector>

#include "lower/dependences.h"

namespace warpsim::lower {

class Reordering {
 public:
  // `pressure` is the registers in use at the start.
  Reordering(const Dependences& dependences, std::vector<u32> order, s32 pressure);

  // Those that are left are known by their place in the old order; the first is always ready.
  [[nodiscard]] u32 left() const { return order_.size() - taken_; }
  [[nodiscard]] u32 at(u32 place) const { return order_[taken_ + place]; }
  [[nodiscard]] bool is_ready(u32 place) const { return waiting_for_[at(place)] == 0; }
  [[nodiscard]] s32 pressure_before(u32 place) const { return pressure_[taken_ + place]; }
  // The registers that it would take, less those that it would free, if it went next.
  [[nodiscard]] s32 growth(u32 place) const;
  void take(u32 place);

  [[nodiscard]] const std::vector<u32>& order() const { return order_; }

 private:
  [[nodiscard]] s32 weight_of_results(u32 node) const;

  const Dependences& dependences_;
  std::vector<u32> order_;
  std::vector<u32> index_of_;  // by node, in `order_`
  std::vector<s32> pressure_;  // before each of `order_`
  std::vector<u32> waiting_for_;
  std::vector<u32> reads_left_;  // by holding
  u32 taken_ = 0;
};

}  // namespace warpsim::lower
