// An SM's load/store unit: shared memory and L1, which share one data path, and the ports to the
// interconnect.
#pragma once

#include <span>
#include <vector>

#include "base/counter.h"
#include "timing/cache.h"
#include "timing/pool.h"
#include "timing/port.h"
#include "timing/prefetcher.h"
#include "timing/request.h"

namespace warpsim::timing {

class MemoryUnit {
 public:
  enum class Kind : u8 { kLoad, kLoadPastL1, kStore, kReduce, kAtomic };

  // Names a load to its owner.
  struct Token {
    u32 warp;
    u32 op;
  };

  struct Access {
    Kind kind;
    u32 passes;  // over the banks
    std::span<const exec::LineAccess> lines;
    Token token;
    GridSlot grid;
    Cycle earliest;  // when its sub-core passes it on
  };

  struct Outcome {
    Cycle start;  // when the unit took it up
    Cycle ready;  // kNever if it waits for L2; then receive() will name it
  };

  MemoryUnit(const config::Config& config, u32 sm);

  // Empties L1 and gives it what the shared memory leaves. Caches are not coherent across kernels.
  void prepare_for_kernel(u32 shared_bytes);

  Outcome access(Cycle now, const Access& access, Counts& counts);
  // Passes through the data path, as a shuffle takes one. Returns when they start.
  Cycle pass(Cycle now, s64 passes = 1) { return data_path_.reserve(now, Cycles{passes}); }
  // Moves so many passes' worth to or from another SM of the cluster. Returns when that ends.
  Cycle cross_cluster(Cycle now, u32 passes) {
    cluster_port_.reserve(now, cluster_line_time_ * passes);
    return cluster_port_.free_at() + cluster_latency_;
  }
  [[nodiscard]] Cycles cluster_latency() const { return cluster_latency_; }

  // Whether it has as many requests under way as it can track.
  [[nodiscard]] bool is_congested() const { return in_flight_ >= most_in_flight_; }

  // Calls `complete(token, cycle)` for each load that this was the last answer to. The answer to a
  // write is a token whose `op` is kNoEntry.
  template <class Complete>
  void receive(const Response& response, Complete complete) {
    --in_flight_;
    if (response.sectors == 0) return complete(Token{response.ticket, kNoEntry}, response.at);
    const Cycle ready = fill(response);
    for (u32 next = response.ticket; next != kNoEntry;) {
      const Miss miss = misses_.take(next);
      next = miss.next;
      if (miss.load == kNoEntry) continue;
      Load& load = loads_[miss.load];
      load.ready = std::max(load.ready, ready);
      if (--load.misses == 0) {
        const Load done = loads_.take(miss.load);
        complete(done.token, done.ready);
      }
    }
  }

  // For the host's caches. The second reads what the first asks for.
  void warm_miss(const Response& response) {
    if (response.sectors != 0) warm(&misses_[response.ticket]);
  }
  void warm_waiters(const Response& response) {
    if (response.sectors == 0) return;
    const Miss& miss = misses_[response.ticket];
    warm(&l1_.at(miss.position));
    if (miss.load != kNoEntry) warm(&loads_[miss.load]);
  }
  void warm_sets(std::span<const exec::LineAccess> lines) const;

  // The requests made since the list was last cleared.
  std::vector<TimedRequest> outbox;

 private:
  struct Line {
    u32 miss = 0;
    u8 valid = 0;  // sectors, with those on their way
    u8 pending = 0;
    bool is_prefetched = false;  // and not yet used
  };

  struct Load {
    Token token;
    Cycle ready;
    u32 misses;
  };

  // A load's wait for one line. The one that sent the request heads a list of those that joined it.
  struct Miss {
    u32 load;      // kNoEntry for a prefetch
    u32 position;  // of the line in L1
    u32 next;
  };

  [[nodiscard]] u32 set_of(u32 line) const;
  void load_line(Cycle start, const exec::LineAccess& access, u32 load, GridSlot grid,
                 Counts& counts);
  void prefetch_line(Cycle start, const exec::LineAccess& access, GridSlot grid, Counts& counts);
  void fetch(Cycle start, Line& line, const exec::LineAccess& missing, u32 load, GridSlot grid);
  // Returns the sectors that L1 had.
  u8 write_through(const exec::LineAccess& access, bool is_kept);
  u32 add_miss(u32 load, u32 position, u32 next);
  void send(Cycle start, RequestKind kind, const exec::LineAccess& access, u32 ticket,
            GridSlot grid);
  Cycle fill(const Response& response);

  const config::Config& config_;
  const u16 sm_;
  const Cycles shared_latency_;
  const Cycles replay_latency_;
  const Cycles l1_latency_;
  const Cycles miss_queue_;
  const u32 tag_banks_;
  const u32 most_in_flight_;
  const Bandwidth request_width_;
  const Bandwidth response_width_;
  const u32 read_size_;
  const u32 atomic_size_;
  const Cycles cluster_latency_;
  const Ticks cluster_line_time_;

  std::unique_ptr<Prefetcher> prefetcher_;
  std::vector<exec::LineAccess> wanted_;  // by it
  Cache<Line> l1_;
  Port data_path_;
  Port egress_;
  Port ingress_;
  Port cluster_port_;
  u32 in_flight_ = 0;
  Pool<Load> loads_;
  Pool<Miss> misses_;
};

}  // namespace warpsim::timing
