// One DRAM channel: a data bus, banks with an open row each, and a controller that orders accesses.
#pragma once

#include <vector>

#include "timing/dram_scheduler.h"

namespace warpsim::timing {

extern const config::Option<u32> kDramChannels;

class DramChannel {
 public:
  struct Served {
    DramAccess access;
    bool is_read;
    bool opened_row;
    Cycle done;  // when L2 has the data
  };

  DramChannel(const config::Config& config, u32 number);

  // `line` counts the lines of this channel alone.
  void add(bool is_read, u32 line, DramAccess access);

  // When the controller next chooses an access; kNever if it has none to serve.
  [[nodiscard]] Cycle next_decision() const;
  // Serves one access. Call it no earlier than next_decision().
  Served serve(Cycle now);

  // Of a read that opens its row, on an idle channel.
  [[nodiscard]] Cycles latency() const {
    return (precharge_ + activate_ + read_latency_).cycle() - Cycle{};
  }
  // How long a slice must wait before the channel can take more writes.
  [[nodiscard]] Ticks write_backlog() const;

  // The reads among which the scheduler chooses.
  [[nodiscard]] std::span<const DramAccess> next_reads() const {
    return reads_.front(queue_depth_);
  }

  void reset();

 private:
  // In order of arrival. Accesses leave from near the front.
  class Queue {
   public:
    [[nodiscard]] std::size_t size() const { return items_.size() - first_; }
    [[nodiscard]] std::span<const DramAccess> front(std::size_t most) const {
      return std::span(items_).subspan(first_, std::min(most, size()));
    }
    void push(const DramAccess& access) { items_.push_back(access); }
    DramAccess take(u32 index);

   private:
    std::vector<DramAccess> items_;
    std::size_t first_ = 0;
  };

  [[nodiscard]] bool wants_to_write() const;
  [[nodiscard]] Cycles rest_of_refresh(u32 bank) const;

  const u32 number_;
  const u32 lines_per_row_;
  const u32 burst_sectors_;
  const u32 queue_depth_;
  const u32 write_batch_;
  const Ticks sector_time_;
  const Ticks activate_;
  const Ticks precharge_;
  const Ticks row_cycle_;
  const Ticks activate_interval_;
  const Ticks turnaround_;
  const Ticks read_latency_;
  const u32 refresh_time_;  // in SM cycles
  const u32 refresh_interval_;

  std::unique_ptr<DramScheduler> scheduler_;
  std::vector<DramBank> banks_;
  Queue reads_;
  Queue writes_;
  bool is_writing_ = false;
  u32 writes_left_ = 0;  // of this batch
  u32 reads_left_ = 0;   // before the next
  Ticks bus_free_;
  Ticks next_activate_;
};

}  // namespace warpsim::timing
