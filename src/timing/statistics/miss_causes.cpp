// Sorts the reads that miss a whole line into the three Cs: compulsory, capacity and conflict. It
// does that by running a fully associative LRU cache of the same size beside each real one.
#include <list>
#include <unordered_map>

#include "timing/site.h"

namespace warpsim::timing {
namespace {

const config::Option<bool> kEnabled{
    "statistics.miss_causes", "false",
    "Counts the compulsory, capacity and conflict misses of L1 and L2, which takes time"};

struct Causes {
  Counter compulsory;
  Counter capacity;
  Counter conflict;
};

const Causes kL1{{"l1.compulsory_misses", "requests",
                  "With statistics.miss_causes: reads of a line that this L1 has not had since it "
                  "was last emptied"},
                 {"l1.capacity_misses", "requests",
                  "Other misses of a line, which a fully associative L1 would have too"},
                 {"l1.conflict_misses", "requests", "The remaining misses of a line in L1"}};
const Causes kL2{{"l2.compulsory_misses", "requests",
                  "With statistics.miss_causes: reads of a line that this slice has never had"},
                 {"l2.capacity_misses", "requests",
                  "Other misses of a line, which a fully associative slice would have too"},
                 {"l2.conflict_misses", "requests", "The remaining misses of a line in a slice"}};

class ShadowCache {
 public:
  explicit ShadowCache(CacheSite& cache) : cache_(cache) {
    cache.cache_emptied.listen([this](u32 lines) {
      capacity_ = lines;
      by_age_.clear();
      seen_.clear();
    });
  }

  void count_in(const Causes& causes) {
    cache_.cache_accessed.listen([this, &causes](const CacheAccess& access) {
      if (access.outcome == CacheOutcome::kBypass) return;
      const Counter& cause = use(access.request.access.line, causes);
      if (access.outcome == CacheOutcome::kLineMiss && access.request.kind == RequestKind::kRead)
        cache_.count(cause, access.request.grid);
    });
  }

 private:
  // Returns the cause that a miss of this line would have.
  const Counter& use(u32 line, const Causes& causes) {
    const auto [entry, is_new] = seen_.try_emplace(line, by_age_.end());
    if (entry->second != by_age_.end()) {
      by_age_.splice(by_age_.begin(), by_age_, entry->second);
      return causes.conflict;
    }
    entry->second = by_age_.insert(by_age_.begin(), line);
    if (by_age_.size() > capacity_) {
      seen_[by_age_.back()] = by_age_.end();
      by_age_.pop_back();
    }
    return is_new ? causes.compulsory : causes.capacity;
  }

  CacheSite& cache_;
  u32 capacity_ = 0;
  std::list<u32> by_age_;  // the lines that it holds, the newest first
  std::unordered_map<u32, std::list<u32>::iterator> seen_;  // the list's end for one that has left
};

const Probe kL1Probe{[](SmSite& sm) {
  if (sm.config[kEnabled]) state_of<ShadowCache>(sm).count_in(kL1);
}};
const Probe kL2Probe{[](SliceSite& slice) {
  if (slice.config[kEnabled]) state_of<ShadowCache>(slice).count_in(kL2);
}};

}  // namespace
}  // namespace warpsim::timing
