// All that lies beyond the SMs: the interconnect, the slices of L2 and the DRAM channels.
//
// A large L2 is split into partitions. Each line has a home slice, next to its DRAM. An SM talks
// only to its own partition, which keeps copies of lines whose home is in another.
#pragma once

#include <span>
#include <vector>

#include "base/counter.h"
#include "timing/cache.h"
#include "timing/calendar.h"
#include "timing/dram_channel.h"
#include "timing/interleave.h"
#include "timing/pool.h"
#include "timing/request.h"

namespace warpsim::timing {

class MemorySystem {
 public:
  // What it knows of one resident grid.
  struct Account {
    Counts counts;
    u64 unanswered = 0;
    Cycle last_answer;
  };

  explicit MemorySystem(const config::Config& config);

  // The shortest round trip: no request can be answered sooner.
  [[nodiscard]] Cycles window() const { return hop_ * 2 + slice_latency_; }

  Account& account(GridSlot grid);

  // Takes requests at the cycle in which they leave their SM.
  void send(std::span<const TimedRequest> requests);
  // Does all that follows from the requests that left before `end`.
  void advance(Cycle end);
  // Calls `receive(sm, response)` for all that arrive before `end`, in order.
  template <class Receive>
  void deliver(Cycle end, Receive receive) {
    answers_.drain(
        end,
        [&receive](Cycle at, const Answer& answer) {
          receive(answer.sm, Response{at, answer.ticket, answer.sectors});
        },
        [](const Answer&) {});
  }
  // The start of the next window in which it has work.
  [[nodiscard]] Cycle next_event() { return std::min(events_.next() - hop_, answers_.next()); }

  void flush();
  // Leaves the lines in L2, as a copy from the host does.
  void preload(u64 physical, u64 bytes);

 private:
  struct Line {
    Cycle ready;  // when its last fill arrived
    u32 fill = 0;
    u8 valid : 4 = 0;    // sectors, with those on their way
    u8 pending : 4 = 0;  // on their way, in a fill that has no time yet
    u8 dirty = 0;
    u8 partial_bytes = 0;  // written to sectors that are not valid
  };

  struct Slice {
    Cache<Line> cache;
    Port port;
  };

  struct Place {
    u32 set;
    u16 slice;
    u16 home;
  };

  struct Waiter {
    Request request;
    Cycle earliest;
    u32 next;
  };

  // A slice's request for sectors, and the requests that wait for them.
  struct Fill {
    Line* line;
    Waiter first;
  };

  enum class Stage : u8 { kFromSm, kAtHome, kAtChannel, kDecision };

  struct Event {
    Request request;
    Stage stage;
    Place place{};
  };

  struct Answer {
    u32 ticket;
    u16 sm;
    u8 sectors;
  };

  [[nodiscard]] Place place_of(u32 line, u32 partition) const;
  [[nodiscard]] u32 clocks_at_slice(const Request& request) const;
  void arrive(Cycle now, const Request& request, Place place);
  void look_up(Cycle now, const Request& request, Place place);
  bool read(Cycle now, const Request& request, Place place, Line& line);
  static void write(const exec::LineAccess& access, Line& line);
  void write_back(u32 address, const Line& line, Slice& slice, GridSlot grid);
  void answer(Cycle at, const Request& request);
  void complete_fill(Cycle at, u32 index);
  void plan_decision(u32 channel);
  void run_channel(Cycle now, u32 index);

  const Cycles hop_;
  const Cycles slice_latency_;
  const Cycles partition_hop_;
  const Ticks slice_clock_;
  const u32 read_sectors_per_clock_;
  const u32 write_sectors_per_clock_;
  const u32 atomic_bytes_per_clock_;
  const u32 fetch_sectors_;
  const u32 partitions_;
  const u32 slices_per_partition_;
  const u64 capacity_;
  const Interleave homes_;
  const Interleave channel_map_;

  Cycle now_;  // of the event in hand; a busy slice serves it later
  std::vector<Slice> slices_;
  std::vector<DramChannel> channels_;
  std::vector<bool> has_decision_planned_;  // for each channel
  std::vector<Account> accounts_;
  Pool<Fill> fills_;
  Pool<Waiter> waiters_;
  Calendar<Event> events_;
  Calendar<Answer> answers_;
};

}  // namespace warpsim::timing
