// Serves accesses as they came.
#include "timing/dram_scheduler.h"

namespace warpsim::timing {
namespace {

class InOrder : public DramScheduler {
 public:
  explicit InOrder(const Setup& /*setup*/) {}

  u32 pick(std::span<const DramAccess> /*waiting*/, std::span<const DramBank> /*banks*/,
           Ticks /*deadline*/) override {
    return 0;
  }
};

const config::Policy<DramScheduler> kPolicy{"in_order", std::type_identity<InOrder>()};

}  // namespace
}  // namespace warpsim::timing
