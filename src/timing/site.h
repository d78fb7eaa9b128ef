// A site is a place in the GPU, such as one SM or one slice of L2. The parts that stand there share
// its counters, and policies and probes use it to listen to events and to keep state.
//
// Only one host thread works at a site at a time, so nothing that is kept there needs a lock. A
// global variable would need one, and would make the cycles depend on the host's threads.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <typeindex>
#include <variant>
#include <vector>

#include "base/counter.h"
#include "base/event.h"
#include "config/config.h"
#include "timing/events.h"

namespace warpsim::timing {

class Site {
 public:
  Site(const config::Config& config, u32 index) : config(config), index(index) {}
  Site(const Site&) = delete;

  // Adds to a counter in the statistics of a grid.
  void count(const Counter& counter, GridSlot grid, u64 amount = 1) {
    counts(grid)[counter] += amount;
  }
  Counts& counts(GridSlot grid) { return grid == recent_grid_ ? *recent_ : turn_to(grid); }

  // These are for the engine.
  [[nodiscard]] const Counts* counts_if_any(GridSlot grid) const {
    return has_counts(grid) ? counts_[grid].get() : nullptr;
  }
  void forget_counts(GridSlot grid) {
    if (has_counts(grid)) counts_[grid].reset();
    recent_grid_ = kNoGrid;
  }

  const config::Config& config;
  const u32 index;  // among the sites of its kind
  Cycle now;

 private:
  template <class State, class AnySite>
  friend State& state_of(AnySite& site);

  [[nodiscard]] bool has_counts(GridSlot grid) const {
    return grid < counts_.size() && counts_[grid] != nullptr;
  }
  Counts& turn_to(GridSlot grid);

  static constexpr u32 kNoGrid = ~0U;

  u32 recent_grid_ = kNoGrid;
  Counts* recent_ = nullptr;
  std::vector<std::unique_ptr<Counts>> counts_;  // by GridSlot
  std::map<std::type_index, std::shared_ptr<void>> states_;
};

// The site's one object of type State, which is constructed from the site at the first call. This
// is how the policies and probes of one technique share what they learn. Keep the reference.
template <class State, class AnySite>
State& state_of(AnySite& site) {
  std::shared_ptr<void>& state = site.states_[typeid(State)];
  if (!state) {
    const ListenerScope for_good(std::nullopt);
    state = std::make_shared<State>(site);
  }
  return *static_cast<State*>(state.get());
}

// A site with a cache: L1 at an SM, or a slice of L2.
class CacheSite : public Site {
 public:
  using Site::Site;

  // The request that the cache is serving. It is good only while the cache calls a policy.
  const Request* request = nullptr;

  // An access is told before the eviction that it causes.
  Event<CacheAccess> cache_accessed;
  Event<Eviction> cache_evicted;
  Event<Fill> cache_filled;
  // All lines are gone, as L1's are at each launch. It tells how many the cache now has room for.
  Event<u32> cache_emptied;
};

class SmSite : public CacheSite {
 public:
  // What the SM knows of its warps.
  class Warps {
   public:
    virtual ~Warps() = default;
    [[nodiscard]] virtual std::optional<WarpInfo> find(u32 id) const = 0;
    [[nodiscard]] virtual u64 instructions_issued() const = 0;
  };

  SmSite(const config::Config& config, u32 index);

  // Empty if no warp has that slot.
  [[nodiscard]] std::optional<WarpInfo> warp(u32 id) const {
    return warps == nullptr ? std::nullopt : warps->find(id);
  }

  const u32 sub_cores;
  const u32 warp_slots;  // Every warp's id is below this.
  const Warps* warps = nullptr;

  Event<WarpEvent> warp_started;
  Event<WarpEvent> warp_ended;
  Event<IssueEvent> issued;
  Event<WarpEvent> barrier_released;
  Event<MemoryEvent> shared_accessed;
  Event<MemoryEvent> coalesced;
  Event<TimedRequest> request_sent;  // into the crossbar
};

class GpcSite : public Site {
 public:
  using Site::Site;

  Event<TimedRequest> request_passed;
  Event<Response> response_passed;
};

class DramSite;

class SliceSite : public CacheSite {
 public:
  using CacheSite::CacheSite;

  // The channels that hold its lines. They run on its host thread, so their state is safe to use.
  std::vector<DramSite*> channels;
};

class DramSite : public Site {
 public:
  using Site::Site;

  // The slices that send to this channel. They run on its host thread too.
  std::vector<SliceSite*> slices;

  Event<DramAccess> queued;
  Event<DramCommand> commanded;
};

// The block scheduler's site.
class GpuSite : public Site {
 public:
  using Site::Site;

  std::vector<GridInfo> grids;  // those with unfinished blocks, the oldest first
  GridSlot grid_in_hand = 0;    // whose block the dispatcher is asked about
  // The SMs stand still while the block scheduler works, so their state is safe to use. They may
  // be as much as one round trip to L2 ahead of it.
  std::vector<SmSite*> sms;

  Event<BlockEvent> block_started;
  Event<BlockEvent> block_ended;
};

// A probe listens without being a policy. Its function is called once for each site of its kind.
class Probe {
 public:
  using Attach = std::variant<void (*)(SmSite&), void (*)(GpcSite&), void (*)(SliceSite&),
                              void (*)(DramSite&), void (*)(GpuSite&)>;

  explicit Probe(Attach attach);
  Probe(const Probe&) = delete;

  template <class AnySite>
  static void attach_all(AnySite& site) {
    for (const Probe* probe : enrolled<Probe>()) {
      if (const auto* attach = std::get_if<void (*)(AnySite&)>(&probe->attach_)) (*attach)(site);
    }
  }

 private:
  Attach attach_;
};

}  // namespace warpsim::timing
