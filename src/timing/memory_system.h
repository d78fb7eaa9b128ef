// All that lies beyond the SMs: each group's link, and the shards of L2 and DRAM. A window has
// three steps here, and the parts of each can run on several host threads.
#pragma once

#include "base/workers.h"
#include "timing/group_link.h"
#include "timing/memory_shard.h"

namespace warpsim::timing {

class MemorySystem {
 public:
  // An SM's side of the interconnect.
  struct Terminal {
    std::vector<TimedRequest>* outbox;
    std::vector<Response>* inbox;
  };

  // Work of the caller's that can run beside a step's: `work(task)`.
  struct Beside {
    u32 tasks = 0;
    std::function<void(u32)> work{};
  };

  MemorySystem(const config::Config& config, const std::vector<Terminal>& sms, Workers& workers);

  // The shortest round trip: no request can be answered sooner.
  [[nodiscard]] Cycles window() const { return layout_.hop * 2 + layout_.slice_latency; }
  // The round trip of a read from DRAM, when nothing else is under way.
  [[nodiscard]] Cycles miss_latency() const { return window() + shards_[0].miss_penalty(); }
  // The start of the next window in which it has work.
  [[nodiscard]] Cycle next_event() const;

  // Fills the inboxes with what arrives in the window.
  void deliver(Cycle start);
  // Empties the outboxes of `senders`, which are in rising order.
  void send(Cycle start, std::span<const u32> senders, const Beside& beside);
  // Does all that follows from the window's requests.
  void serve(Cycle start, const Beside& beside);

  void open_account(GridSlot grid);
  // When the grid's last request was answered; kNever while one is under way.
  [[nodiscard]] Cycle last_answer(GridSlot grid) const;
  [[nodiscard]] Counts counts(GridSlot grid) const;

  void flush();
  // Leaves the lines in L2, as a copy from the host does.
  void preload(u64 physical, u64 bytes);

 private:
  const MemoryLayout layout_;
  const u64 capacity_;
  Workers& workers_;

  std::vector<std::vector<TimedRequest>*> outboxes_;  // by SM
  std::vector<std::vector<Response>*> inboxes_;
  std::vector<u32> group_starts_;  // and the end of the last
  std::vector<GroupLink> links_;
  std::vector<MemoryShard> shards_;
  std::vector<u32> busy_;  // links or shards, in the step at hand

  // What each step took the last time.
  Workers::Seconds delivering_{};
  Workers::Seconds sending_{};
  Workers::Seconds serving_{};
};

}  // namespace warpsim::timing
