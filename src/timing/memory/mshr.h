// A cache's miss status holding registers (MSHRs). An entry stands for one read that is under way,
// and lists the `Target`s that wait for its data.
#pragma once

#include <deque>
#include <optional>

#include "timing/engine/pool.h"
#include "timing/request.h"

namespace warpsim::timing {

template <class Target>
class Mshr {
 public:
  struct Entry {
    Target first;
    Cycle opened;
    u32 position;           // of the line in the tag array, or kNoEntry for a read that fills none
    u32 merged = kNoEntry;  // the newest of the further targets
    u32 targets = 1;
  };

  // A limit of 0 is no limit.
  Mshr(u32 most_entries, u32 most_targets)
      : most_entries_(most_entries == 0 ? kNoEntry : most_entries),
        most_targets_(most_targets == 0 ? kNoEntry : most_targets) {}

  // Returns the entry's number, which is the ticket of its read.
  u32 open(Cycle now, u32 position, const Target& target) {
    const u32 number = entries_.add();
    Entry& entry = entries_[number];
    entry.first = target;
    entry.opened = now;
    entry.position = position;
    entry.merged = kNoEntry;
    entry.targets = 1;
    return number;
  }

  // A target beyond the limit stalls the cache until the entry's data has come.
  void merge(u32 number, const Target& target) {
    Entry& entry = entries_[number];
    entry.merged = merged_.add({target, entry.merged});
    if (entry.targets++ == most_targets_) ++stalls_;
  }

  // Closes the entry, and calls `serve(target)` for each of its targets.
  template <class Serve>
  void close(u32 number, Serve serve) {
    const Entry entry = entries_.take(number);
    if (entry.targets > most_targets_) --stalls_;
    serve(entry.first);
    for (u32 next = entry.merged; next != kNoEntry;) {
      const Merged merged = merged_.take(next);
      serve(merged.target);
      next = merged.next;
    }
  }

  const Entry& operator[](u32 number) { return entries_[number]; }

  // Returns false if none is free.
  bool take_register() {
    if (!has_room()) return false;
    ++in_use_;
    return true;
  }
  // The read waits here until vacate() returns it, and the cache is stalled meanwhile.
  [[gnu::noinline]] void wait_for_register(const Request& read) {
    waiting_.push_back(read);
    ++stalls_;
  }

  // Frees a register, and returns the waiting read that takes it, if any.
  std::optional<Request> vacate() {
    if (stalls_ == 0 || waiting_.empty()) {
      --in_use_;
      return std::nullopt;
    }
    const Request next = waiting_.front();
    waiting_.pop_front();
    --stalls_;
    return next;
  }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool is_limited() const { return most_entries_ != kNoEntry; }
  [[nodiscard]] bool has_room() const { return in_use_ < most_entries_; }
  [[nodiscard]] bool is_stalled() const { return stalls_ != 0; }

 private:
  struct Merged {
    Target target;
    u32 next;
  };

  const u32 most_entries_;
  const u32 most_targets_;
  u32 in_use_ = 0;
  u32 stalls_ = 0;
  Pool<Entry> entries_;
  Pool<Merged> merged_;
  std::deque<Request> waiting_;
};

}  // namespace warpsim::timing
