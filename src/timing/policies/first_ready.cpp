// First-ready, first-come first-served (FR-FCFS): the oldest access to an open row, else the oldest
// whose bank is free, else the one whose bank is free first.
#include "timing/dram_scheduler.h"

namespace warpsim::timing {
namespace {

class FirstReady : public DramScheduler {
 public:
  explicit FirstReady(const Setup& /*setup*/) {}

  u32 pick(std::span<const DramAccess> waiting, std::span<const DramBank> banks,
           Ticks deadline) override {
    u32 best = 0;
    Ticks best_time = std::max(banks[waiting[0].bank].can_reopen, deadline);
    for (u32 i = 0; i < waiting.size(); ++i) {
      const DramBank& bank = banks[waiting[i].bank];
      if (bank.open_row == waiting[i].row) return i;
      const Ticks time = std::max(bank.can_reopen, deadline);
      if (time < best_time) {
        best = i;
        best_time = time;
      }
    }
    return best;
  }
};

const config::Policy<DramScheduler> kPolicy{"first_ready", std::type_identity<FirstReady>()};

}  // namespace
}  // namespace warpsim::timing
