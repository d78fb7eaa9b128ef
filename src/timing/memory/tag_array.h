// The tags of a set-associative cache. What a line holds besides is its owner's `State`.
#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "base/append_list.h"
#include "base/host_prefetch.h"
#include "base/huge_pages.h"
#include "timing/engine/sixteen_lanes.h"
#include "timing/replacement.h"

namespace warpsim::timing {

constexpr config::Range kWaysRange{1, 128};

template <class State>
class TagArray {
 public:
  TagArray() = default;
  TagArray(std::string_view policy, const Replacement::Setup& setup)
      : sets_(setup.sets),
        ways_(setup.ways),
        used_(sets_),
        tags_(std::size_t{sets_} * ways_),
        replacement_(policy, setup) {
    // A state is written when its way is first used.
    states_.make_room(tags_.size());
  }

  [[nodiscard]] u32 sets() const { return sets_; }
  [[nodiscard]] u32 lines() const { return sets_ * ways_; }

  void clear() { std::ranges::fill(used_, 0); }

  // A line's position lets its owner come back without a search. Another line may have it by then.
  [[nodiscard]] u32 position_of(const State& state) const { return &state - states_.data(); }
  State& at(u32 position) { return states_[std::min<std::size_t>(position, tags_.size() - 1)]; }

  // Returns null if the line is absent. The search does not count as a use.
  State* find(u32 set, u32 line) {
    const std::size_t first = std::size_t{set} * ways_;
    const u32* tags = &tags_[first];
    u32 found = 0;  // the way plus one
    if (ways_ == kUsualWays) {
      found = std::bit_width(equal_lanes(tags, line) & ((1U << used_[set]) - 1));
    } else {
      // It has no early exit, so that it vectorises.
      for (u32 way = 0, count = used_[set]; way < count; ++way)
        found |= tags[way] == line ? way + 1 : 0;
    }
    return found == 0 ? nullptr : &states_[first + found - 1];
  }

  // Uses a line. `found` is what find() returned for it. If that is null, the line gets a place and
  // an empty state, and `evict(line, state)` is told of the line that has to go.
  template <class Evict>
  [[gnu::always_inline]] State& use(u32 set, u32 line, State* found, const Evict& evict) {
    return use(set, line, found, evict, [&] { return replacement_->victim(set); });
  }
  // The same, where `choose()` returns the way to evict.
  template <class Evict, class Choose>
  [[gnu::always_inline]] State& use(u32 set, u32 line, State* found, const Evict& evict,
                                    const Choose& choose) {
    const std::size_t first = std::size_t{set} * ways_;
    if (found != nullptr) {
      replacement_->on_hit(set, found - &states_[first]);
      return *found;
    }
    u32 way = used_[set];
    if (way < ways_) {
      ++used_[set];
    } else {
      way = choose();
      if (way >= ways_) [[unlikely]]
        refuse(way);
      evict(tags_[first + way], states_[first + way]);
    }
    replacement_->on_fill(set, way);
    tags_[first + way] = line;
    return states_[first + way] = {};
  }

  // The lines of a set, by way.
  std::span<State> states_in(u32 set) { return {&states_[std::size_t{set} * ways_], used_[set]}; }
  Replacement& replacement() { return *replacement_.operator->(); }

  // Calls `visit(line, state)` for each line that the cache holds.
  template <class Visit>
  void for_each(Visit visit) {
    for (u32 set = 0; set < sets_; ++set) for_each_in(set, visit);
  }
  template <class Visit>
  void for_each_in(u32 set, Visit visit) {
    const std::size_t first = std::size_t{set} * ways_;
    for (std::size_t i = first, end = first + used_[set]; i < end; ++i) visit(tags_[i], states_[i]);
  }

  void host_prefetch_set(u32 set) const {
    const std::size_t first = std::size_t{set} * ways_;
    host_prefetch(&used_[set]);
    host_prefetch(&tags_[first]);
    for (std::size_t way = 0; way < kUsualWays; way += kHostLineBytes / sizeof(State))
      host_prefetch(&states_[first] + way);
    replacement_->host_prefetch_set(set);
  }

 private:
  [[noreturn, gnu::noinline]] void refuse(u32 way) const {
    replacement_.blame("chose to evict way " + std::to_string(way) + " of a set that has " +
                       std::to_string(ways_));
  }

  u32 sets_ = 0;
  u32 ways_ = 0;
  HugeVector<u8> used_;  // A set fills from its first way.
  HugeVector<u32> tags_;
  AppendList<State> states_;
  config::Chosen<Replacement> replacement_;
};

}  // namespace warpsim::timing
