// The tags of a set-associative cache. What a line holds besides is its owner's `State`.
#pragma once

#include <algorithm>
#include <vector>

#include "timing/host_cache.h"
#include "timing/replacement.h"

namespace warpsim::timing {

constexpr config::Range kWaysRange{1, 128};

template <class State>
class Cache {
 public:
  Cache() = default;
  Cache(std::string_view policy, const Replacement::Setup& setup)
      : sets_(setup.sets),
        ways_(setup.ways),
        used_(sets_),
        tags_(std::size_t{sets_} * ways_),
        states_(tags_.size()),
        replacement_(config::Policy<Replacement>::make(policy, setup)) {}

  [[nodiscard]] u32 sets() const { return sets_; }

  void clear() { std::ranges::fill(used_, 0); }

  // A line's place, to come back to without a search. Another line may have it by then.
  [[nodiscard]] u32 position_of(const State& state) const { return &state - states_.data(); }
  State& at(u32 position) { return states_[std::min<std::size_t>(position, states_.size() - 1)]; }

  void warm_set(u32 set) const {
    const std::size_t first = std::size_t{set} * ways_;
    warm(&tags_[first], ways_);
    warm(&states_[first], ways_);
    replacement_->warm_set(set);
  }

  // Null if the line is absent. It does not count as a use.
  State* find(u32 set, u32 line) {
    const u32 way = way_of(set, line);
    return way == ways_ ? nullptr : &states_[std::size_t{set} * ways_ + way];
  }

  // Makes room for the line if it is absent, telling `evict(line, state)` what goes.
  template <class Evict>
  [[gnu::always_inline]] State& use(u32 set, u32 line, const Evict& evict) {
    const std::size_t first = std::size_t{set} * ways_;
    u32 way = way_of(set, line);
    if (way != ways_) {
      replacement_->on_hit(set, way);
      return states_[first + way];
    }
    if (used_[set] < ways_) {
      way = used_[set]++;
    } else {
      way = replacement_->victim(set);
      evict(tags_[first + way], states_[first + way]);
    }
    replacement_->on_fill(set, way);
    tags_[first + way] = line;
    return states_[first + way] = {};
  }

 private:
  // Without an early exit, so that it vectorises.
  [[nodiscard]] u32 way_of(u32 set, u32 line) const {
    const u32* tags = &tags_[std::size_t{set} * ways_];
    u32 found = 0;
    for (u32 way = 0, count = used_[set]; way < count; ++way)
      found |= tags[way] == line ? way + 1 : 0;
    return found == 0 ? ways_ : found - 1;
  }

  u32 sets_ = 0;
  u32 ways_ = 0;
  std::vector<u8> used_;  // a set fills from its first way
  std::vector<u32> tags_;
  std::vector<State> states_;
  std::unique_ptr<Replacement> replacement_;
};

}  // namespace warpsim::timing
