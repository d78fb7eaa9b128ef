// Events by cycle, and within a cycle in the order in which they were added.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "base/types.h"

namespace warpsim::timing {

template <class Event>
class Calendar {
 public:
  // `at` is not before the end of the last drain().
  void add(Cycle at, const Event& event) {
    if (at.number - cursor_ >= std::ssize(days_)) grow(at.number - cursor_ + 1);
    day(at.number).push_back(event);
    ++size_;
  }

  // Calls `handle(cycle, event)` for all before `end`. It may add events for later cycles. Most
  // events are shown to `foresee` a cycle earlier.
  template <class Handle, class Foresee>
  void drain(Cycle end, Handle handle, Foresee foresee) {
    for (; size_ != 0 && cursor_ < end.number; ++cursor_) {
      if (day(cursor_).empty()) continue;
      std::swap(today_, day(cursor_));
      size_ -= today_.size();
      for (const Event& event : day(cursor_ + 1)) foresee(event);
      for (const Event& event : today_) handle(Cycle{cursor_}, event);
      today_.clear();
    }
    cursor_ = std::max(cursor_, end.number);
  }

  [[nodiscard]] Cycle next() {
    if (size_ == 0) return kNever;
    s64 cycle = cursor_;
    while (day(cycle).empty()) ++cycle;
    return {cycle};
  }

 private:
  std::vector<Event>& day(s64 cycle) { return days_[cycle & (days_.size() - 1)]; }

  void grow(u64 span) {
    std::vector<std::vector<Event>> larger(std::bit_ceil(span));
    for (s64 cycle = cursor_; cycle < cursor_ + std::ssize(days_); ++cycle) {
      larger[cycle & (larger.size() - 1)] = std::move(day(cycle));
    }
    days_ = std::move(larger);
  }

  std::vector<std::vector<Event>> days_;  // a ring
  std::vector<Event> today_;
  s64 cursor_ = 0;
  std::size_t size_ = 0;
};

}  // namespace warpsim::timing
