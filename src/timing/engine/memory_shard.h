// Some slices of L2 and the DRAM controllers behind them, wired together by a calendar of events.
// No line of one shard ever meets a part of another, so a shard is one task for a host thread.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "timing/engine/calendar.h"
#include "timing/memory/crossbar.h"
#include "timing/memory/dram_controller.h"
#include "timing/memory/l2_slice.h"

namespace warpsim::timing {

// How a line was left in L2. By default it is clean and only at home, as after a copy.
struct Warmth {
  u8 sides = 0;  // whose SMs have used it: a bit for the even partitions, and one for the odd
  bool is_dirty = false;
};

class alignas(64) MemoryShard : private L2Slice::Links {
 public:
  MemoryShard(const config::Config& config, const AddressMap& map, Crossbar& crossbar, u32 index);
  MemoryShard(const MemoryShard&) = delete;

  // Takes the requests that have left the GPCs at `start` or later, and does all that follows from
  // those that left before `end`.
  void advance(Cycle start, Cycle end);
  // The start of the next window in which it has work of its own.
  [[nodiscard]] Cycle next_event() const { return events_.next() - crossbar_.latency(); }

  [[nodiscard]] Cycles hit_latency() const { return slices_[0]->latency(); }
  // What the way to another partition and back adds.
  [[nodiscard]] Cycles far_penalty() const {
    return map_.partitions == 1 ? Cycles{} : slices_[0]->partition_latency() * 2;
  }
  // What a miss adds on average, when nothing else is under way.
  [[nodiscard]] Cycles miss_penalty() const;

  void set_clocks(const gpu::Clocks& clocks);
  void flush(Cycle start);
  void set_aside(const exec::Persistence& persistence);
  // `own_line` counts the lines of this shard alone.
  void warm(u32 line, u32 own_line, Warmth warmth);

  // Any slice knows all the shard's channels, and any channel all its slices.
  [[nodiscard]] std::span<SliceSite* const> slice_sites() const {
    return controllers_[0]->site.slices;
  }
  [[nodiscard]] std::span<DramSite* const> channel_sites() const {
    return slices_[0]->site.channels;
  }

  // Adds its misses in L2, and the reads and the writes that wait for DRAM.
  void count_waiting(u64& misses, u64& reads, u64& writes) const {
    for (const auto& slice : slices_) misses += slice->misses();
    for (const auto& controller : controllers_) {
      reads += controller->waiting_reads();
      writes += controller->waiting_writes();
    }
  }

  Cycle first_response = kNever;  // of those that the GPCs have not taken yet

 private:
  using Place = AddressMap::Place;

  enum class Stage : u8 { kAtSlice, kAtHome, kAtController, kDecision, kMshrFree };

  struct Arrival {
    Request request;
    Place place;  // For the last three stages, its `slice` alone names a slice or a channel.
    Stage stage;
  };

  void respond(Cycle at, const Request& request) override;
  void send_home(Cycle at, const Request& request, const Place& place) override;
  void fill_copy(Cycle at, const Request& request, u32 home) override;
  L2Slice::Copies drop_copies(const Request& request, const Place& place) override;
  void read_dram(Cycle at, const Request& request, u32 slice) override;
  Cycle write_dram(const Request& request) override;
  void remind_of_mshr(Cycle at, u32 slice) override;

  void schedule(Cycle at, const Request& request, Stage stage, const Place& place);
  void take(AppendList<Crossbar::Packet>& packets);
  void handle(const Arrival& arrival);
  [[nodiscard]] Interleave::Place channel_of(const Request& request) const;
  void fetch_neighbour(Cycle at, const Request& miss);
  void plan_decision(u32 channel);
  void run_controller(u32 channel);
  void host_prefetch_fills();

  const AddressMap& map_;
  Crossbar& crossbar_;
  const u32 index_;

  Cycle now_;
  std::vector<std::unique_ptr<L2Slice>> slices_;
  std::vector<std::unique_ptr<DramController>> controllers_;
  std::vector<bool> has_decision_planned_;  // by channel
  Calendar<Arrival> events_;
};

}  // namespace warpsim::timing
