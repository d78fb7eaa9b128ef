// Slices of L2 and the DRAM channels behind them. No shard touches another.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/counter.h"
#include "timing/cache.h"
#include "timing/calendar.h"
#include "timing/dram_channel.h"
#include "timing/memory_layout.h"
#include "timing/request.h"

namespace warpsim::timing {

class alignas(64) MemoryShard {
 public:
  MemoryShard(const config::Config& config, const MemoryLayout& layout, u32 number);

  // Takes requests, for its own lines, that leave their group of SMs at `start` or later.
  void take(Cycle start, std::span<const TimedRequest> requests);
  // Does all that follows from the requests that left before `end`.
  void advance(Cycle end);
  // The start of the next window in which it has work.
  [[nodiscard]] Cycle next_event() const { return events_.next() - layout_.hop; }

  // What a miss adds on average, when nothing else is under way.
  [[nodiscard]] Cycles miss_penalty() const;

  void flush();
  // Leaves the line in L2, as a copy from the host does.
  void preload(u32 line);

  std::vector<std::vector<Response>> answers;  // by group of SMs
  Cycle first_answer = kNever;
  std::vector<Counts> counts;  // by GridSlot

 private:
  struct Line {
    Cycle ready;  // when its last fill arrived
    u32 fill = 0;
    u8 valid : 4 = 0;    // sectors, with those on their way
    u8 pending : 4 = 0;  // on their way, in a fill that has no time yet
    u8 dirty = 0;
    u8 partial_bytes = 0;     // written to sectors that are not valid
    bool has_copies = false;  // in other partitions
  };

  // A read under way, which others for the same sectors can join.
  struct Lead {
    Cycle served;
    u32 line = 0;
    u8 sectors = 0;
    u8 places_left = 0;
  };

  struct Slice {
    Cache<Line> cache;
    Port port{};
    Port coalescer{};
    std::array<Lead, 32> leads{};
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

  struct Sender {
    u16 group;
    u16 partition;
  };

  [[nodiscard]] Place place_of(u32 line, u32 partition) const;
  void schedule(Cycle at, const Request& request, Stage stage, Place place);
  Line& line_at(Place place, const Request& request);
  void arrive_to_read(const Request& request, Place place);
  void arrive_to_change(const Request& request, Place place);
  void go_home(Cycle at, const Request& request, Place place);
  void serve_at_home(Cycle now, const Request& request, Place place);
  void read(Cycle now, const Request& request, Place place, Line& line);
  static void write(const exec::LineAccess& access, Line& line);
  void drop_copies(const Request& request, Place place, Line& line);
  void write_back(u32 address, const Line& line, Slice& slice, GridSlot grid);
  void answer(Cycle at, const Request& request);
  void warm_fills();
  void complete_fill(Cycle at, u32 index);
  void plan_decision(u32 channel);
  void run_channel(u32 index);

  const MemoryLayout& layout_;
  const Cycles partition_hop_;
  const double slice_clock_;  // in SM cycles
  const u32 read_sectors_per_clock_;
  const u32 write_sectors_per_clock_;
  const u32 atomic_bytes_per_clock_;
  const double partial_clocks_;
  const u32 fetch_sectors_;
  const u8 most_joined_;
  const Ticks coalescer_interval_;
  const u32 slices_per_partition_;

  Cycle now_;                    // of the event in hand; a busy slice serves it later
  std::vector<Sender> senders_;  // by SM
  std::vector<Slice> slices_;
  std::vector<DramChannel> channels_;
  std::vector<bool> has_decision_planned_;  // for each channel
  Pool<Fill> fills_;
  Pool<Waiter> waiters_;
  Calendar<Event> events_;
};

}  // namespace warpsim::timing
