// Evicts the line that has gone unused for longest.
#include <cstring>

#include "base/host_prefetch.h"
#include "base/huge_pages.h"
#include "timing/replacement.h"

namespace warpsim::timing {
namespace {

using UsualSet [[gnu::vector_size(kUsualWays), gnu::may_alias]] = u8;
constexpr UsualSet kWayNumbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

class LeastRecentlyUsed : public Replacement {
 public:
  explicit LeastRecentlyUsed(const Setup& setup)
      : ways_(setup.ways), ages_(std::size_t{setup.sets} * setup.ways, kOldest) {}

  void on_hit(u32 set, u32 way) override {
    u8* ages = &ages_[std::size_t{set} * ways_];
    const u8 own = ages[way];
    if (ways_ == kUsualWays) {
      // A comparison gives -1 where it holds.
      UsualSet& all = *reinterpret_cast<UsualSet*>(ages);
      all = (all - UsualSet(all < own)) & UsualSet(kWayNumbers != static_cast<u8>(way));
      return;
    }
    for (u32 other = 0, count = ways_; other < count; ++other)
      ages[other] += ages[other] < own ? 1 : 0;
    ages[way] = 0;
  }

  void on_fill(u32 set, u32 way) override { on_hit(set, way); }

  u32 victim(u32 set) override {
    const u8* ages = &ages_[std::size_t{set} * ways_];
    return static_cast<const u8*>(std::memchr(ages, static_cast<int>(ways_ - 1), ways_)) - ages;
  }

  void host_prefetch_set(u32 set) const override {
    host_prefetch(&ages_[std::size_t{set} * ways_]);
  }

 private:
  static constexpr u8 kOldest = 255;

  u32 ways_;
  HugeVector<u8> ages_;  // how many ways of the set were used since
};

const config::Policy<Replacement> kPolicy{"lru", std::type_identity<LeastRecentlyUsed>()};

}  // namespace
}  // namespace warpsim::timing
