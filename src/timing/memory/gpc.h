// A graphics processing cluster (GPC): some SMs that share one port to the crossbar in each
// direction. A line that several of them wait for passes the port once.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "links/node.h"
#include "timing/engine/calendar.h"
#include "timing/memory/crossbar.h"
#include "timing/memory/tlb.h"

namespace warpsim::timing {

class alignas(64) Gpc : public InHugePages {
 public:
  // What is under way for one resident grid.
  struct Account {
    u64 unanswered = 0;
    Cycle last_answer;
  };

  Gpc(const config::Config& config, u32 index, Crossbar& crossbar,
      links::Attachment attachment = {});

  void set_clocks(const gpu::Clocks& clocks);

  // These take what comes at `start` or later.
  void take_requests(Cycle start, std::span<const TimedRequest> requests);
  void take_responses(Cycle start, std::span<const Response> responses);

  // One of `far_requests` goes to L2 after all, or has its answer.
  void take_back(Cycle start, Cycle at, const Request& request, bool is_answered);

  // Passes the requests of the cycles before `end` on to the crossbar, or to `far_requests`.
  void send(Cycle end);
  // Adds the responses that arrive before `end` to their SM's inbox, in order.
  void deliver(Cycle end, std::span<AppendList<Response>* const> inboxes);

  [[nodiscard]] Cycle next_event() const {
    return std::min(
        {outgoing_.next(), incoming_.next(), delayed_.empty() ? kNever : delayed_.front().at});
  }

  Account& account(GridSlot grid) { return accounts_[grid]; }

  GpcSite site;
  Tlbs tlbs;
  std::vector<TimedRequest> far_requests;  // The engine empties it after each window.

 private:
  // A line that has its turn at the port, and that more SMs can still take.
  struct Passing {
    Cycle at;
    u32 line = 0;
    u8 sectors = 0;
    u8 places_left = 0;
  };

  Cycle take_turn(const Response& response);

  [[nodiscard]] bool is_far(const Request& request) const;

  Crossbar& crossbar_;
  const links::Attachment attachment_;
  Bandwidth request_width_;
  Bandwidth response_width_;
  const u8 most_joined_;
  Cycles join_time_;

  Port out_;
  Port in_;
  std::array<Passing, 2048> passing_{};
  Calendar<TimedRequest> outgoing_;
  Calendar<Response> incoming_;
  std::deque<Response> delayed_;  // The port has pushed these into a later window.
  std::array<Account, std::numeric_limits<GridSlot>::max() + 1> accounts_{};
};

}  // namespace warpsim::timing
