// One slice of L2. By default it is sectored and writes back. Stores and atomics are done in a
// line's home slice, and a slice of another partition may keep a copy for reading. Each slice has a
// narrow link to the other partitions, for all data that it sends there.
#pragma once

#include <array>

#include "config/clocks.h"
#include "timing/cache_bypass.h"
#include "timing/engine/port.h"
#include "timing/memory/address_map.h"
#include "timing/memory/mshr.h"
#include "timing/memory/tag_array.h"

namespace warpsim::timing {

extern const config::Option<Cycles> kL2Latency;
extern const config::Option<u32> kCoalescedReads;

class L2Slice : public InHugePages {
 public:
  using Place = AddressMap::Place;

  // What a change of a line has done to its copies.
  struct Copies {
    bool was_any_dropped = false;
    bool is_any_left = false;
    u8 to_update = 0;  // sectors
  };

  // What a slice is wired to. Each cycle here is the one in which something leaves the slice, or
  // for another slice the one in which it arrives there.
  class Links {
   public:
    virtual ~Links() = default;
    virtual void respond(Cycle at, const Request& request) = 0;
    // These three go to the slices of other partitions.
    virtual void send_home(Cycle at, const Request& request, const Place& place) = 0;
    virtual void fill_copy(Cycle at, const Request& request, u32 home) = 0;
    virtual Copies drop_copies(const Request& request, const Place& place) = 0;
    // The data of a read comes back through fill_from_dram().
    virtual void read_dram(Cycle at, const Request& request, u32 slice) = 0;
    // Returns the cycle until which the channel takes no more.
    virtual Cycle write_dram(const Request& request) = 0;
    // Asks for a call of vacate_mshr() at that cycle.
    virtual void remind_of_mshr(Cycle at, u32 slice) = 0;
  };

  // These three are in l2_options.cpp. `number` counts within the shard, and `index` in the GPU.
  L2Slice(const config::Config& config, u32 number, u32 index, Links& links);
  // Makes the policies and attaches the probes. Call it once the site knows its channels.
  void start();
  void set_clocks(const gpu::Clocks& clocks);

  // A request has come from an SM of this slice's partition, in the GPC `gpc`.
  void receive(Cycle now, const Request& request, const Place& place, u16 gpc);
  // A request has come from another partition, for a line whose home this slice is.
  void receive_at_home(Cycle now, const Request& request, const Place& place);
  // The data for the read with this ticket will be here at `at`, from its home or from DRAM.
  void fill(Cycle at, u32 ticket);
  void fill_from_dram(Cycle now, Cycle at, u32 ticket);
  void vacate_mshr(Cycle now);
  // Drops those of the request's sectors that are not on their way, unless it is a store that came
  // through this slice.
  Copies drop_copy(Cycle now, const Request& request, const Place& place);

  void flush();
  // A launch brings what its context has asked of L2.
  void set_aside(const exec::Persistence& persistence);
  // Leaves the line here at no cost, as a copy from the host or an untimed kernel does.
  void preload(u32 line, const Place& place, bool has_copies = false, bool is_dirty = false);
  // Drops its copy of a line that an untimed kernel has written.
  void forget(u32 line, const Place& place);

  [[nodiscard]] std::size_t misses() const { return mshr_.size(); }  // that are under way
  [[nodiscard]] u32 sets() const { return tags_.sets(); }
  [[nodiscard]] Cycles latency() const { return latency_; }
  [[nodiscard]] Cycles partition_latency() const { return partition_latency_; }
  [[nodiscard]] bool is_perfect() const { return is_perfect_; }

  void host_prefetch_set(u32 set) const { tags_.host_prefetch_set(set); }
  // The second of these reads what the first asks for.
  void host_prefetch_entry(u32 ticket) { host_prefetch(&mshr_[ticket], 1); }
  void host_prefetch_line(u32 ticket) { host_prefetch(&tags_.at(mshr_[ticket].position)); }

  SliceSite site;

 private:
  enum class WriteMiss : u8 { kLazyFetch, kFetch, kNoAllocate };

  struct Line {
    Cycle ready;         // when its last fill arrived, or it became dirty
    u32 entry = 0;       // the MSHR of its newest miss
    u8 valid : 4 = 0;    // sectors, with those on their way
    u8 pending : 4 = 0;  // on their way, in a fill whose time is not known yet
    u8 dirty = 0;
    u8 partial_bytes = 0;         // written to sectors that are not valid
    bool has_copies : 1 = false;  // in other partitions
    exec::Eviction eviction : 2;
  };

  // A read that the request coalescer has let through. Others from its GPC can still join it.
  struct RecentRead {
    Cycle served;
    u32 line = 0;
    u16 gpc = 0;
    u8 sectors = 0;
    u8 places_left = 0;
  };

  struct Waiter {
    Request request;
    Cycle earliest;
  };

  void tell(const Request& request, CacheOutcome outcome) const;
  Line* look_up(const Request& request, const Place& place);
  // These two are in l2_priorities.cpp.
  u32 victim_by_priority(u32 set);
  void give_priority(const Request& request, const Place& place, Line& line);
  [[nodiscard]] bool gets_a_place(const Request& request);
  void receive_read(const Request& request, const Place& place, u16 gpc);
  void receive_prefetch(Cycle now, const Request& request, const Place& place);
  void pass_home(Cycle now, const Request& request, const Place& place);
  void change(Cycle now, const Request& request, const Place& place);
  Cycle keep_copies_coherent(const Request& change, const Place& place, Line& line);
  void make_dirty(const Request& request, const Place& place, Line& line);
  // Returns for how long data of so many sectors has to wait for the link.
  Cycles take_link(GridSlot grid, u32 sectors);
  void read(Cycle now, const Request& request, const Place& place, Line* line);
  void fetch(Cycle now, const Request& request, u8 sectors, const Place& place, Line* line);
  void write(Cycle now, const Request& request, const Place& place, Line& line);
  void write_to_dram(const Request& cause, u32 line, u8 sectors, u8 partial);
  void answer(Cycle at, const Request& request);

  Links& links_;
  const u32 number_;
  Cycles latency_;
  Cycles partition_latency_;
  double clock_ = 0;  // in SM cycles
  const u32 read_sectors_per_clock_;
  const u32 write_sectors_per_clock_;
  const u32 atomic_bytes_per_clock_;
  const double partial_clocks_;
  const double repeated_store_clocks_;
  const double repeated_atomic_clocks_;
  const u32 fetch_sectors_;
  const u8 most_joined_;
  const bool is_enabled_;
  const bool is_perfect_;
  const bool writes_through_;
  const WriteMiss write_miss_;
  Ticks coalescer_interval_;
  Ticks coherence_time_;
  Ticks link_sector_time_;
  const u32 most_dirty_;  // of a set's lines

  Port port_;    // the tags and the data
  Port intake_;  // from the crossbar, through the request coalescer
  Port link_;
  TagArray<Line> tags_;
  config::Chosen<CacheBypass> bypass_;
  Line perfect_line_{.valid = exec::kAllSectors};
  Mshr<Waiter> mshr_;
  bool has_priorities_ = false;  // Some request has had one.
  u32 most_persisting_ = 1;      // of a set's lines
  u32 resets_ = 0;
  u32 last_changed_ = 0;  // line
  std::array<RecentRead, 64> recent_reads_{};
};

}  // namespace warpsim::timing
