// When a block's asynchronous copies are known to be done. Each copy gets a ticket, which it shares
// with the others of its group or of its mbarrier's phase.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "exec/cost.h"
#include "observe/sanitizer/race/view.h"

namespace warpsim::observe::race {

class Background {
 public:
  u32 ticket_in_group(u32 warp, exec::Queue queue);
  void commit(u32 warp, exec::Queue queue);
  void await(u32 warp, exec::Queue queue, u32 groups_left, u32 time);

  u32 ticket_in_phase(u32 mbarrier);
  // The open phase also waits for the warp's `cp.async` copies so far.
  void add_copies_to_phase(u32 warp, u32 mbarrier);
  void end_phase(u32 mbarrier);
  void see_phase(u32 warp, u32 mbarrier, u32 time);

  // When the warp that made the copy waited for its group.
  [[nodiscard]] std::optional<u32> awaited_at(u32 ticket) const;
  // Whether `warp`, if it is given, has seen its phase end, or knows of a warp that had.
  [[nodiscard]] bool is_phase_known(u32 ticket, std::optional<u32> warp, const Clock& knows) const;
  // Whether any warp has waited for it, in either way.
  [[nodiscard]] bool is_done(u32 ticket) const;
  [[nodiscard]] bool has_phase(u32 ticket) const { return tickets_[ticket].phase != kNone; }

 private:
  static constexpr u32 kNone = ~0U;

  struct Ticket {
    u32 awaited_at = kNone;
    u32 phase = kNone;  // in `seen_at_`
  };

  struct Groups {
    struct Member {
      u32 ticket;
      u32 group;
    };
    std::deque<Member> unfinished;
    u32 committed = 0;
  };

  struct Phases {
    u32 open = kNone;        // a ticket
    std::vector<u32> ended;  // in `seen_at_`
    Clock seen{};            // how many of those each warp has seen
  };

  Groups& groups_of(u32 warp, exec::Queue queue) {
    return groups_[warp * exec::kQueueCount + static_cast<u32>(queue)];
  }

  std::vector<Ticket> tickets_;
  std::vector<Clock> seen_at_;  // for each phase with copies, when each warp first saw its end
  std::unordered_map<u32, Groups> groups_;
  std::unordered_map<u32, Phases> mbarriers_;  // by offset
};

}  // namespace warpsim::observe::race
