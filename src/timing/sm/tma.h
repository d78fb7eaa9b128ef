// An SM's tensor memory accelerator (TMA), which does bulk copies. It takes them in order, and
// asks for their lines as L1 has room.
#pragma once

#include <deque>

#include "exec/sync/completions.h"
#include "timing/memory/load_store_unit.h"

namespace warpsim::timing {

class Tma {
 public:
  // A token whose owner has this bit is the TMA's, and the other bits number the job.
  static constexpr u32 kOwner = 1U << 31;

  struct Job {
    exec::Transfer transfer;
    u32 pc;
    u16 warp;
    GridSlot grid;
    u32 piece = kNoEntry;  // of the warp's background work
    AccessHints hints{};

    Cycle start{};
    Cycle end{};  // as far as is known
    u32 lines_sent = 0;
    u32 unanswered = 0;
    bool is_sent = false;

    [[nodiscard]] bool is_done() const { return is_sent && unanswered == 0; }
  };

  Tma(SmSite& site, LoadStoreUnit& lsu);

  void add(Cycle now, Job job);
  // When it can send more; kNever also while L1 is congested.
  [[nodiscard]] Cycle next() const {
    if (unsent_ == 0 || lsu_.l1.is_congested()) return kNever;
    return std::max(port_.free_at(), jobs_[sent_].start);
  }

  // These return the job that has thereby been sent whole, or answered whole. It lasts until add().
  Job* send(Cycle now);
  Job* receive(Token token, Cycle at);

 private:
  SmSite& site_;
  LoadStoreUnit& lsu_;
  const Cycles latency_;
  const Cycles interval_;
  const Ticks line_interval_;

  Port intake_;
  Port port_;
  std::deque<Job> jobs_;
  u32 first_number_ = 0;  // of jobs_[0]
  u32 unsent_ = 0;
  u32 sent_ = 0;  // of jobs_
};

}  // namespace warpsim::timing
