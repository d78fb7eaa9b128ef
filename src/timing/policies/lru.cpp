// Evicts the line that has gone unused for longest.
#include <algorithm>
#include <vector>

#include "timing/engine/host_prefetch.h"
#include "timing/replacement.h"

namespace warpsim::timing {
namespace {

class LeastRecentlyUsed : public Replacement {
 public:
  explicit LeastRecentlyUsed(const Setup& setup)
      : ways_(setup.ways), ages_(std::size_t{setup.sets} * setup.ways, kOldest) {}

  void on_hit(u32 set, u32 way) override {
    u8* ages = &ages_[std::size_t{set} * ways_];
    const u8 own = ages[way];
    for (u32 other = 0, count = ways_; other < count; ++other)
      ages[other] += ages[other] < own ? 1 : 0;
    ages[way] = 0;
  }

  void on_fill(u32 set, u32 way) override { on_hit(set, way); }

  u32 victim(u32 set) override {
    const u8* ages = &ages_[std::size_t{set} * ways_];
    return std::find(ages, ages + ways_, ways_ - 1) - ages;
  }

  void host_prefetch_set(u32 set) const override {
    host_prefetch(&ages_[std::size_t{set} * ways_]);
  }

 private:
  static constexpr u8 kOldest = 255;

  u32 ways_;
  std::vector<u8> ages_;  // how many ways of the set were used since
};

const config::Policy<Replacement> kPolicy{"lru", std::type_identity<LeastRecentlyUsed>()};

}  // namespace
}  // namespace warpsim::timing
