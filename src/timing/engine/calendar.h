// Events by cycle, and within a cycle in the order in which they were added.
//
// An event is only appended to the page for its 64 cycles, and a page is sorted when its time
// comes. So the host reads and writes memory in order, however many events wait.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "base/append_list.h"
#include "base/types.h"

namespace warpsim::timing {

template <class Event>
class Calendar {
 public:
  // Promises that nothing will be added before `now`, and that nothing earlier is left.
  void skip_to(Cycle now) { first_page_ = std::max(first_page_, page_of(now)); }

  // `at` is not before the end of the last drain().
  void add(Cycle at, const Event& event) { add(at) = event; }

  // The caller writes the event in its place, since to copy what was just written field by field
  // stalls the host.
  [[gnu::always_inline]] Event& add(Cycle at) {
    if (page_of(at) - first_page_ > last_place_) [[unlikely]]
      grow(page_of(at) - first_page_ + 1);
    Page& page = pages_[page_of(at) & last_place_];
    if (page.nodes.data() == nullptr) [[unlikely]]
      take_spare(page);
    page.busy |= u64{1} << day_of(at);
    next_ = {std::min(+next_.number, +at.number)};
    Node& node = page.nodes.append();
    node.link = day_of(at);
    return node.event;
  }

  // Calls `handle(cycle, event)` for all before `end`. It may add more, for later cycles.
  template <class Handle>
  void drain(Cycle end, Handle handle) {
    while (next_ < end) {
      const Cycle now = next_;
      first_page_ = page_of(now);
      Page* page = &open_page();
      if (sorted_ != page->nodes.size()) sort_new(*page);
      const u32 day = day_of(now);
      for (u32 index = firsts_[day], last = lasts_[day];;) {
        Node node = page->nodes[index];
        handle(now, node.event);
        page = &open_page();
        if (index == last) break;
        index = node.link;
      }
      page->busy ^= u64{1} << day;
      has_events_ ^= u64{1} << day;
      next_ = page->busy != 0 ? first_of(*page, first_page_) : close_page();
    }
    skip_to(end);
  }

  [[nodiscard]] Cycle next() const { return next_; }

 private:
  static constexpr u32 kDays = 64;

  struct Node {
    Event event;
    u32 link;  // its day, and once it is sorted the next node of that day
  };

  struct Page {
    AppendList<Node> nodes;
    u64 busy = 0;  // a bit for each day
  };

  static u64 page_of(Cycle cycle) { return static_cast<u64>(cycle.number) / kDays; }
  static u32 day_of(Cycle cycle) { return static_cast<u64>(cycle.number) % kDays; }
  static Cycle first_of(const Page& page, u64 number) {
    return {static_cast<s64>(number * kDays + std::countr_zero(page.busy))};
  }
  Page& open_page() { return pages_[first_page_ & last_place_]; }

  void sort_new(Page& page) {
    u64 has_events = has_events_;
    Node* const nodes = page.nodes.data();
    const u32 count = page.nodes.size();
    for (u32 index = sorted_; index < count; ++index) {
      const u32 day = nodes[index].link;
      u32* const link = (has_events >> day) % 2 != 0 ? &nodes[lasts_[day]].link : &firsts_[day];
      *link = lasts_[day] = index;
      has_events |= u64{1} << day;
    }
    has_events_ = has_events;
    sorted_ = count;
  }

  // Returns the next cycle with an event.
  Cycle close_page() {
    open_page().nodes.clear();
    spares_.push_back(std::move(open_page().nodes));
    sorted_ = 0;
    for (u64 number = first_page_ + 1; number <= first_page_ + last_place_; ++number) {
      if (const Page& page = pages_[number & last_place_]; page.busy != 0)
        return first_of(page, number);
    }
    return kNever;
  }

  // The list that was used last is still in the host's caches.
  [[gnu::noinline]] void take_spare(Page& page) {
    if (spares_.empty()) return;
    page.nodes = std::move(spares_.back());
    spares_.pop_back();
  }

  [[gnu::noinline]] void grow(u64 span) {
    std::vector<Page> pages(std::bit_ceil(span));
    for (u64 number = first_page_; number <= first_page_ + last_place_; ++number)
      pages[number & (pages.size() - 1)] = std::move(pages_[number & last_place_]);
    pages_ = std::move(pages);
    last_place_ = pages_.size() - 1;
  }

  Cycle next_ = kNever;
  u64 first_page_ = 0;
  u64 last_place_ = 7;
  std::vector<Page> pages_ = std::vector<Page>(last_place_ + 1);  // a ring
  std::vector<AppendList<Node>> spares_;

  // Of the first page.
  u32 sorted_ = 0;      // nodes
  u64 has_events_ = 0;  // a bit for each day that those are on
  std::array<u32, kDays> firsts_{};
  std::array<u32, kDays> lasts_{};
};

}  // namespace warpsim::timing
