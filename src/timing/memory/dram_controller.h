// The controller of one DRAM channel, with the channel's data bus and its banks. Each bank has one
// open row. Reads and writes wait in separate queues, and a scheduler orders each.
#pragma once

#include <vector>

#include "config/clocks.h"
#include "timing/dram_scheduler.h"
#include "timing/engine/pool.h"

namespace warpsim::timing {

extern const config::Option<u32> kDramChannels;
extern const config::Option<u32> kDramBanks;

class DramController {
 public:
  struct Served {
    Cycle done;  // when L2 has the data
    u32 ticket;  // kNoEntry if no slice waits for it
    u32 slice;
  };

  DramController(const config::Config& config, u32 index);
  // Makes the scheduler and attaches the probes. Call it once the site knows its slices.
  void start();
  void set_clocks(const gpu::Clocks& clocks);

  // `line` counts the lines of this channel alone.
  void read(Cycle now, const Request& request, u32 line, u32 slice);
  // Returns the cycle until which the sender must wait before the channel takes more writes.
  Cycle write(Cycle now, const Request& request, u32 line);

  // When the controller next chooses an access; kNever if it has none to serve.
  [[nodiscard]] Cycle next_decision() const;
  // Serves one access. Call it no earlier than next_decision().
  Served serve(Cycle now);

  // The latency of a read that must open its row, on an idle channel.
  [[nodiscard]] Cycles latency() const {
    return is_perfect_ ? Cycles{} : (activate_ + read_latency_).cycle() - Cycle{};
  }

  [[nodiscard]] std::size_t waiting_reads() const { return reads_.size(); }
  [[nodiscard]] std::size_t waiting_writes() const { return writes_.size(); }
  // The reads among which the scheduler chooses.
  [[nodiscard]] std::span<const DramAccess> next_reads() const {
    return reads_.front(queue_depth_);
  }

  // Closes all rows and forgets the writes that are waiting. Refreshes start over, so that a
  // launch with cold caches takes the same cycles whenever it starts.
  void reset(Cycle start);

  DramSite site;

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

  void add(Queue& queue, const Request& request, u32 line, u8 sectors, u32 ticket, u32 slice);
  [[nodiscard]] bool wants_to_write() const;
  DramAccess take_next(Queue& queue, Ticks now);
  void open_row(Ticks now, const DramAccess& access);
  void tell(Ticks at, DramCommand::Kind kind, const DramAccess& access) const;
  [[nodiscard]] Cycles rest_of_refresh(u32 bank) const;

  const bool is_perfect_;
  const u32 lines_per_row_;
  const u32 burst_sectors_;
  const u32 queue_depth_;
  const u32 write_batch_;
  Ticks sector_time_;
  Ticks activate_;
  Ticks precharge_;
  Ticks row_cycle_;
  Ticks activate_interval_;
  Ticks turnaround_;
  Ticks row_idle_;
  Ticks read_latency_;
  u32 refresh_time_ = 0;  // in SM cycles
  u32 refresh_interval_ = 0;
  Cycle refresh_origin_;

  config::Chosen<DramScheduler> scheduler_;
  std::vector<DramBank> banks_;
  Queue reads_;
  Queue writes_;
  bool is_writing_ = false;
  u32 writes_left_ = 0;  // of this batch
  u32 reads_left_ = 0;   // before the next
  Ticks bus_free_;
  Ticks next_activate_;
  Cycle awake_until_;
};

}  // namespace warpsim::timing
