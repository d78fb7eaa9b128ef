// Static re-reference interval prediction (Jaleel et al., ISCA 2010): a line must be used again to
// outlive a stream of lines that are used once.
#include <algorithm>
#include <span>
#include <vector>

#include "timing/replacement.h"

namespace warpsim::timing {
namespace {

class ReReference : public Replacement {
 public:
  explicit ReReference(const Setup& setup)
      : ways_(setup.ways), distances_(std::size_t{setup.sets} * setup.ways) {}

  void on_hit(u32 set, u32 way) override { of_set(set)[way] = 0; }
  void on_fill(u32 set, u32 way) override { of_set(set)[way] = kDistant - 1; }

  u32 victim(u32 set) override {
    const std::span<u8> distances = of_set(set);
    const auto farthest = std::ranges::max_element(distances);
    const u8 ageing = kDistant - *farthest;
    for (u8& distance : distances) distance += ageing;
    return farthest - distances.begin();
  }

 private:
  static constexpr u8 kDistant = 3;

  std::span<u8> of_set(u32 set) { return {&distances_[std::size_t{set} * ways_], ways_}; }

  u32 ways_;
  std::vector<u8> distances_;
};

const config::Policy<Replacement> kPolicy{"rrip", std::type_identity<ReReference>()};

}  // namespace
}  // namespace warpsim::timing
