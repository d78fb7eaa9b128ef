// Gives a block to the SM that has the most room, as an H200 does (calibrate/overlap.cu). Equals
// take turns, one from each GPC at a time, so that a few blocks do not share a port.
#include "exec/occupancy.h"
#include "timing/block_dispatcher.h"

namespace warpsim::timing {
namespace {

class Spread : public BlockDispatcher {
 public:
  explicit Spread(const Setup& setup) {
    const std::vector<u32> sizes = exec::sms_by_group(setup.config);
    for (u32 member = 0; member < std::ranges::max(sizes); ++member) {
      for (u32 first = 0; const u32 size : sizes) {
        if (member < size) order_.push_back(first + member);
        first += size;
      }
    }
  }

  u32 choose(u64 block, std::span<const u32> places) override {
    if (block == 0) next_ = 0;
    u32 most = 0;
    for (const u32 count : places) most = std::max(most, count);
    for (;;) {
      const u32 sm = order_[next_];
      if (++next_ == order_.size()) next_ = 0;
      if (places[sm] == most) return sm;
    }
  }

 private:
  std::vector<u32> order_;
  std::size_t next_ = 0;
};

const config::Policy<BlockDispatcher> kPolicy{"spread", std::type_identity<Spread>()};

}  // namespace
}  // namespace warpsim::timing
