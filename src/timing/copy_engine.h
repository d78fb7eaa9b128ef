// An SM's engine for bulk copies (NVIDIA's TMA). It takes transfers in order, and feeds their lines
// to the memory unit as that has room.
#pragma once

#include <deque>
#include <optional>

#include "exec/sync/completions.h"
#include "timing/memory_unit.h"

namespace warpsim::timing {

class CopyEngine {
 public:
  // Marks the tokens that are the engine's, in place of a warp's number.
  static constexpr u32 kOwnToken = 1U << 31;

  struct Job {
    exec::Transfer transfer;
    u16 warp;
    GridSlot grid;
    u32 piece;  // of the warp's background work

    Cycle start{};
    Cycle end{};  // as far as is known
    u32 lines_sent = 0;
    u32 unanswered = 0;
    bool is_sent = false;

    [[nodiscard]] bool is_done() const { return is_sent && unanswered == 0; }
  };

  CopyEngine(const config::Config& config, MemoryUnit& memory);

  void add(Cycle now, Job job, Counts& counts);
  // When it can send more; kNever also while the memory unit is congested.
  [[nodiscard]] Cycle next() const {
    if (sent_ == jobs_.size() || memory_.is_congested()) return kNever;
    return std::max(port_.free_at(), jobs_[sent_].start);
  }

  // These return the job that has thereby been sent whole, or answered whole. It lasts until add().
  Job* send(Cycle now);
  Job* receive(MemoryUnit::Token token, Cycle at);

 private:
  MemoryUnit& memory_;
  const Cycles latency_;
  const Cycles interval_;
  const Ticks line_interval_;

  Port intake_;
  Port port_;
  std::deque<Job> jobs_;
  u32 first_number_ = 0;  // of jobs_[0]
  u32 sent_ = 0;          // of jobs_
  Counts uncounted_;      // its lines do not pass through L1
};

}  // namespace warpsim::timing
