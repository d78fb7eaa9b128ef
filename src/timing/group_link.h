// The way between a group of SMs and L2, which they share: a port in each direction.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "timing/calendar.h"
#include "timing/memory_layout.h"
#include "timing/port.h"
#include "timing/request.h"

namespace warpsim::timing {

class alignas(64) GroupLink {
 public:
  // Of one resident grid.
  struct Account {
    u64 unanswered = 0;
    Cycle last_answer;
  };

  GroupLink(const config::Config& config, const MemoryLayout& layout);

  // These take what comes at `start` or later.
  void take_requests(Cycle start, std::span<const TimedRequest> requests);
  void take_answers(Cycle start, std::span<const Response> answers);

  // Passes the requests of the cycles before `end` to `to_shards`.
  void send(Cycle end);
  // Adds the answers that arrive before `end` to their SM's inbox, in order.
  void deliver(Cycle end, std::span<std::vector<Response>* const> inboxes);

  [[nodiscard]] Cycle next_request() const { return outgoing_.next(); }
  [[nodiscard]] Cycle next_answer() const {
    return std::min(incoming_.next(), delayed_.empty() ? kNever : delayed_.front().at);
  }

  std::vector<std::vector<TimedRequest>> to_shards;
  std::vector<Account> accounts;  // by GridSlot

 private:
  const MemoryLayout& layout_;
  const Bandwidth request_width_;
  const Bandwidth response_width_;

  Port out_;
  Port in_;
  Calendar<TimedRequest> outgoing_;
  Calendar<Response> incoming_;
  std::deque<Response> delayed_;  // by the port, into a later window
};

}  // namespace warpsim::timing
