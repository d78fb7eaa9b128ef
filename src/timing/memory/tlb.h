// The TLBs of one GPC: a small one for each SM, and a large one with a page walker behind it.
//
// An entry's first fill is free, since a launch finds the TLBs warm. So nothing is looked up while
// all memory fits in them.
#pragma once

#include <vector>

#include "timing/engine/port.h"
#include "timing/site.h"

namespace warpsim::timing {

class Tlbs {
 public:
  Tlbs(GpcSite& site, u32 first_sm, u32 sms);

  // For a launch on an idle GPU, with so many bytes of physical addresses in use.
  void restart(u64 bytes);
  [[nodiscard]] bool can_miss() const { return can_miss_; }
  // Returns when the request has its translation.
  Cycle translate(Cycle now, const Request& request);

 private:
  // Each set is in the order of use. An entry holds its number plus one.
  class Level {
   public:
    Level(u32 entries, u32 ways) : ways_(std::min(ways, entries)), sets_(entries / ways_) {}

    void clear() { entries_.assign(std::size_t{sets_} * ways_, 0); }
    [[nodiscard]] u64 size() const { return u64{sets_} * ways_; }
    bool misses(u32 number);

   private:
    u32 ways_;
    u32 sets_;
    std::vector<u32> entries_;
  };

  GpcSite& site_;
  const u32 first_sm_;
  const u64 reach_;  // of an entry, in bytes
  const Cycles miss_latency_;
  const Cycles walk_latency_;
  const Ticks walk_interval_;

  std::vector<Level> small_;
  Level large_;
  Port walker_;
  bool can_miss_ = false;
  bool can_walk_ = false;
};

}  // namespace warpsim::timing
