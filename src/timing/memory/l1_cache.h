// An SM's L1 data cache. By default it is sectored and writes through, as NVIDIA's is.
#pragma once

#include <span>
#include <vector>

#include "timing/cache_bypass.h"
#include "timing/memory/crossbar.h"
#include "timing/memory/mshr.h"
#include "timing/memory/tag_array.h"
#include "timing/prefetcher.h"

namespace warpsim::timing {

// Tells the maker of an access which one has completed.
struct Token {
  u32 owner;
  u32 load;  // the owner's name for the load, or kNoEntry for a write
};

// All that the program has said about how to cache an access.
struct AccessHints {
  [[nodiscard]] exec::Eviction eviction_at(u64 address) const {
    if (policy.bits != 0) return policy.eviction_at(address);
    const bool is_in_window = named.eviction == exec::Eviction::kNormal && window.holds(address);
    return is_in_window ? window.eviction_at(address) : named.eviction;
  }

  exec::CacheHints named{};
  exec::CachePolicy policy{};
  exec::AccessWindow window{};
};

// A memory instruction of a warp, or a part of a bulk copy.
struct MemoryAccess {
  using Kind = AccessKind;

  std::span<const exec::LineAccess> lines;  // none for shared memory
  Token token{};
  u32 bank_passes = 0;
  u32 least_passes = 1;  // A load takes a pass for each register that it fills.
  u32 pc = 0;
  u16 warp = 0;
  GridSlot grid = 0;
  Kind kind = Kind::kLoad;
  bool is_bulk = false;  // Profilers leave a bulk copy out of L1's counters, and so do we.
  const AccessHints* hints = nullptr;
};

class L1Cache {
 public:
  struct Outcome {
    Cycle ready;     // kNever if it waits for L2; receive() then hands out its token
    u32 writes = 0;  // for each of which receive() hands out a token
  };

  L1Cache(SmSite& site, CrossbarPort& port);

  // Gives L1 the room that so much shared memory leaves. That empties it if its size changes.
  void make_room_for_shared(u32 shared_bytes);
  void invalidate();

  // The access has its first pass through the data path at `start`, and its last at `end`.
  Outcome access(Cycle start, Cycle end, const MemoryAccess& access);
  // Writes all dirty sectors back. Returns how many tokens `owner` will get for that.
  u32 write_back_all(Cycle now, u32 owner, GridSlot grid);

  [[nodiscard]] std::size_t misses() const { return mshr_.size(); }  // that are under way
  [[nodiscard]] bool writes_back() const { return write_policy_ == WritePolicy::kBack; }

  // While this holds, no instruction may be sent that could miss.
  [[nodiscard]] bool is_congested() const {
    return port_.in_flight() >= most_in_flight_ || mshr_.is_stalled();
  }
  // The queue of misses is full until this cycle.
  [[nodiscard]] Cycle blocked_until() const { return port_.free_at() - miss_queue_; }

  // Calls `complete(token, cycle)` for each write or load that this was the last response to.
  template <class Complete>
  void receive(const Response& response, Complete complete) {
    const Cycle arrival = port_.receive(response);
    if (response.sectors == 0) {
      if (response.ticket != kNoEntry) complete(Token{response.ticket, kNoEntry}, arrival);
      return;
    }
    fill(arrival, response);
    const Cycle filled = arrival + fill_latency_ * (response.sectors - 1);
    mshr_.close(response.ticket, [&](u32 number) {
      if (number == kNoEntry) return;
      Load& load = loads_[number];
      load.ready = std::max(load.ready, filled + load.latency);
      if (--load.misses != 0) return;
      const Load done = loads_.take(number);
      complete(done.token, done.ready);
    });
  }

  // The second of these reads what the first asks for.
  void host_prefetch_entry(const Response& response) {
    if (response.sectors != 0) host_prefetch(&mshr_[response.ticket]);
  }
  void host_prefetch_targets(const Response& response) {
    if (response.sectors == 0) return;
    const auto& entry = mshr_[response.ticket];
    host_prefetch(&tags_.at(entry.position));
    if (entry.first != kNoEntry) host_prefetch(&loads_[entry.first]);
  }
  void host_prefetch_sets(std::span<const exec::LineAccess> lines) const;

 private:
  enum class WritePolicy : u8 { kThrough, kEvict, kBack };

  struct Line {
    u32 entry = 0;  // the MSHR of its newest miss
    u8 valid = 0;   // sectors, with those on their way
    u8 pending = 0;
    u8 dirty = 0;
    bool is_prefetched = false;  // and not used since
  };

  // A load that waits for some lines.
  struct Load {
    Token token;
    Cycle ready;
    u32 misses;
    Cycles latency;  // from its last data; it then makes its passes again
  };

  // The store that L1 sent last.
  struct LastStore {
    Cycle open_until;
    u32 line = 0;
    u8 sectors = 0;
    u8 places_left = 0;
  };

  [[nodiscard]] u32 set_of(u32 line) const;
  Line& use(Cycle now, const Request& request, u32 set, Line* found);
  void tell(Cycle now, const Request& request, CacheOutcome outcome) const;
  void hit_always(Cycle now, const Request& request, Counts& counts);
  void read(Cycle now, const Request& request, u32 load, Counts& counts);
  void read_past(Cycle now, const Request& request, u32 load);
  void fetch(Cycle now, const Request& request, Line& line, u32 load);
  void prefetch(Cycle now, const Request& demand, Counts& counts);
  // Returns whether the write went on to L2.
  bool write(Cycle now, const Request& request, bool is_bulk);
  bool merges(Cycle now, const Request& store);
  void write_back(Cycle now, u32 address, Line& line, u32 ticket, GridSlot grid);
  void fill(Cycle now, const Response& response);

  SmSite& site_;
  CrossbarPort& port_;
  const Cycles latency_;
  const Cycles fill_latency_;
  const Cycles miss_queue_;
  const Cycles merge_time_;
  const u32 most_in_flight_;
  const u32 fetch_sectors_;
  const bool is_enabled_;
  const bool is_perfect_;
  const bool allocates_on_write_;
  const bool has_bypass_;
  const bool has_prefetcher_;
  const WritePolicy write_policy_;

  LastStore last_store_;
  TagArray<Line> tags_;
  Mshr<u32> mshr_;  // Its targets are numbers in `loads_`, or kNoEntry for a prefetch.
  Pool<Load> loads_;
  config::Chosen<CacheBypass> bypass_;
  config::Chosen<Prefetcher> prefetcher_;
  std::vector<exec::LineAccess> wanted_;  // by the prefetcher
};

}  // namespace warpsim::timing
