// Events by cycle, and within a cycle in the order in which they were added.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "timing/engine/host_prefetch.h"
#include "timing/engine/pool.h"

namespace warpsim::timing {

template <class Event>
class Calendar {
 public:
  // Promises that nothing will be added before `now`, and that nothing earlier is left.
  void skip_to(Cycle now) { cursor_ = std::max(cursor_, now.number); }

  // `at` is not before the end of the last drain().
  void add(Cycle at, const Event& event) { add(at) = event; }

  // The caller writes the event in its place, since to copy what was just written field by field
  // stalls the host.
  Event& add(Cycle at) {
    if (at.number - cursor_ >= std::ssize(days_)) grow(at.number - cursor_ + 1);
    const u32 node = nodes_.add();
    nodes_[node].next = kNoEntry;
    const u64 place = place_of(at.number);
    Day& day = days_[place];
    const bool was_busy = (busy_[place / 64] & bit_of(place)) != 0;
    (was_busy ? nodes_[day.last].next : day.first) = node;
    day.last = node;
    busy_[place / 64] |= bit_of(place);
    busy_days_ += was_busy ? 0 : 1;
    next_ = std::min(next_, at);
    return nodes_[node].event;
  }

  // Calls `handle(cycle, event)` for all before `end`. It may add more.
  template <class Handle>
  void drain(Cycle end, Handle handle) {
    while (next_ < end) {
      const Cycle now = next_;
      cursor_ = now.number;
      const u64 place = place_of(cursor_);
      busy_[place / 64] ^= bit_of(place);
      next_ = --busy_days_ == 0 ? kNever : first_busy();
      if (next_ < end) host_prefetch(&nodes_[days_[place_of(next_.number)].first]);
      for (u32 index = days_[place].first; index != kNoEntry;) {
        const Node node = nodes_.take(index);
        if (node.next != kNoEntry) host_prefetch(&nodes_[node.next]);
        handle(now, node.event);
        index = node.next;
      }
    }
    skip_to(end);
  }

  [[nodiscard]] Cycle next() const { return next_; }

 private:
  struct Node {
    Event event;
    u32 next;
  };

  struct Day {
    u32 first;
    u32 last;
  };

  [[nodiscard]] u64 place_of(s64 cycle) const { return cycle & (days_.size() - 1); }
  static u64 bit_of(u64 place) { return u64{1} << place % 64; }

  [[nodiscard]] Cycle first_busy() const {
    for (s64 cycle = cursor_;; cycle = (cycle | 63) + 1) {
      const u64 place = place_of(cycle);
      if (const u64 ahead = busy_[place / 64] >> place % 64; ahead != 0)
        return {cycle + std::countr_zero(ahead)};
    }
  }

  [[gnu::noinline]] void grow(u64 span) {
    const u64 size = std::bit_ceil(std::max<u64>(span, 512));
    const std::vector<Day> days = std::exchange(days_, std::vector<Day>(size));
    const std::vector<u64> busy = std::exchange(busy_, std::vector<u64>(size / 64));
    for (s64 cycle = cursor_; cycle < cursor_ + std::ssize(days); ++cycle) {
      const u64 from = cycle & (days.size() - 1);
      if ((busy[from / 64] & bit_of(from)) == 0) continue;
      days_[place_of(cycle)] = days[from];
      busy_[place_of(cycle) / 64] |= bit_of(place_of(cycle));
    }
  }

  Cycle next_ = kNever;
  s64 cursor_ = 0;
  u32 busy_days_ = 0;
  std::vector<Day> days_;  // a ring
  std::vector<u64> busy_;  // a bit for each day
  Pool<Node> nodes_;
};

}  // namespace warpsim::timing
