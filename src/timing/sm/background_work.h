// One kind of a warp's work that goes on while the warp does, and the groups that it waits for.
#pragma once

#include <algorithm>
#include <vector>

#include "exec/trace.h"

namespace warpsim::timing {

class BackgroundWork {
 public:
  // Pieces are numbered from 0. `end` is kNever until finish() says otherwise.
  u32 add(Cycle end = kNever) {
    ends_.push_back(end);
    return started() - 1;
  }
  void finish(u32 piece, Cycle end) { ends_[piece - forgotten_] = end; }
  [[nodiscard]] u32 started() const { return forgotten_ + ends_.size(); }

  // Closes a group.
  void commit(Cycle now) {
    forget_before(now);
    std::erase_if(group_ends_, [this](u32 pieces) { return pieces <= forgotten_; });
    group_ends_.push_back(started());
  }

  void forget_before(Cycle now) {
    const auto unfinished = std::ranges::find_if(ends_, [now](Cycle end) { return end > now; });
    forgotten_ += unfinished - ends_.begin();
    ends_.erase(ends_.begin(), unfinished);
  }

  // When the first so many pieces end; kNever if that is not known yet.
  [[nodiscard]] Cycle end_of_first(u32 pieces) const {
    Cycle end;
    for (u32 piece = forgotten_; piece < pieces; ++piece)
      end = std::max(end, ends_[piece - forgotten_]);
    return end;
  }
  [[nodiscard]] Cycle end_of_groups_but(u32 newest) const {
    if (newest == exec::Record::kAllWork) return end_of_first(started());
    return newest < group_ends_.size() ? end_of_first(group_ends_.rbegin()[newest]) : Cycle{};
  }

 private:
  u32 forgotten_ = 0;
  std::vector<Cycle> ends_;
  std::vector<u32> group_ends_;  // how many pieces had started at each commit
};

}  // namespace warpsim::timing
