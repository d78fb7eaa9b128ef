// Fills one SM before it takes the next, so that neighbouring blocks share an L1.
#include "timing/block_dispatcher.h"

namespace warpsim::timing {
namespace {

class Packed : public BlockDispatcher {
 public:
  explicit Packed(const Setup& /*setup*/) {}

  u32 choose(u64 /*block*/, std::span<const u32> places) override {
    return std::ranges::find_if(places, [](u32 count) { return count != 0; }) - places.begin();
  }
};

const config::Policy<BlockDispatcher> kPolicy{"packed", std::type_identity<Packed>()};

}  // namespace
}  // namespace warpsim::timing
