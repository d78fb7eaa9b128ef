#include "observe/sanitizer/race/shared_history.h"

namespace warpsim::observe::race {

void SharedHistory::start(u32 bytes) {
  pass_barrier(nullptr);
  for (LineSet* set : {&used_, &written_, &deferred_reads_, &deferred_updates_}) set->resize(bytes);
}

void SharedHistory::take_spare() {
  if (pool_.spare.empty()) return;
  deferred_ = std::move(pool_.spare.back());
  pool_.spare.pop_back();
}

void SharedHistory::find_lines_of_reads() {
  for (; located_ < deferred_.size(); ++located_) {
    const Deferred& read = deferred_[located_];
    u32 lowest = ~0U;
    u32 highest = 0;
    for (u32 lane = 0; lane < exec::kWarpSize; ++lane) {
      const u32 is_in = exec::ones_if_in<u32>(read.lanes, lane);
      lowest = std::min(lowest, read.offset_of(lane) | ~is_in);
      highest = std::max(highest, read.offset_of(lane) & is_in);
    }
    deferred_reads_.add(Span::of(lowest, highest));
  }
}

Deferred* SharedHistory::defer(Span span, bool is_update) {
  find_lines_of_reads();
  if (is_update ? used_.has_any(span) || deferred_reads_.has_any(span)
                : written_.has_any(span) || deferred_updates_.has_any(span))
    return nullptr;
  Deferred* const deferred = defer_any_read();
  if (deferred == nullptr) return nullptr;
  (is_update ? deferred_updates_ : deferred_reads_).add(span);
  ++located_;
  return deferred;
}

bool SharedHistory::meets_deferred(Span span, bool writes) {
  if (writes) find_lines_of_reads();
  return deferred_updates_.has_any(span) || (writes && deferred_reads_.has_any(span));
}

void SharedHistory::drop_deferred() {
  if (deferred_.empty()) return;
  deferred_reads_.clear();
  deferred_updates_.clear();
  pool_.in_use -= deferred_.size();
  located_ = 0;
  deferred_.clear();
  pool_.spare.push_back(std::exchange(deferred_, {}));
}

void SharedHistory::pass_barrier(const Background* background) {
  drop_deferred();
  written_.clear();
  used_.take_all([&](u32 index) {
    Line& line = lines_[index];
    if (background == nullptr) return line.clear();
    line.settled_for = 0;
    for (Touch& touch : line.touches) {
      if (!touch.kind.is_asynchronous || background->is_done(touch.time)) {
        touch.bytes = 0;
      } else {
        at(index * kLineBytes, touch.kind.writes);
      }
    }
    line.drop_empty_touches();
    if (line.touches.empty()) line.clear();
  });
}

}  // namespace warpsim::observe::race
