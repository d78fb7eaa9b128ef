// Picks a few of each window's requests to L2, so that their data can be looked at for its toggles.
#pragma once

#include <span>

#include "exec/toggles.h"
#include "timing/memory/interleave.h"
#include "timing/memory/sectors.h"
#include "timing/request.h"

namespace warpsim::timing {

class TrafficSampler {
 public:
  explicit TrafficSampler(const exec::PageTable& pages) : pages_(pages) {}

  // So that a launch has the same sample whatever came before it.
  void restart() { turn_ = 0; }

  // `requests_of(sm)` gives what that SM has sent in the window.
  template <class RequestsOf>
  void choose(std::span<const u32> sms, RequestsOf requests_of) {
    for (Choice& choice : chosen_) {
      choice.weight = 0;
      if (sms.empty()) continue;
      const std::span<const TimedRequest> requests = requests_of(sms[scatter(++turn_, sms.size())]);
      if (requests.empty()) continue;
      const Request& request = requests[turn_ % requests.size()].request;
      const u8 sectors = request.access.sectors;
      choice = {request.access.virtual_address() +
                    u64{exec::kSectorBytes} * (std::countr_zero(sectors) % 4),
                requests.size() * count_of(sectors), request.grid};
    }
  }

  // Call it once the window's stores have reached memory. `toggles_of(grid)` may give null.
  template <class TogglesOf>
  void measure(TogglesOf toggles_of) const {
    for (const auto& [address, weight, grid] : chosen_) {
      exec::ToggleCounts* const toggles = weight == 0 ? nullptr : toggles_of(grid);
      if (toggles != nullptr) toggles->note_sector(pages_, address, weight);
    }
  }

 private:
  struct Choice {
    u64 address = 0;
    u64 weight = 0;  // the sectors that it stands for
    GridSlot grid = 0;
  };

  const exec::PageTable& pages_;
  std::array<Choice, 4> chosen_{};
  u32 turn_ = 0;
};

}  // namespace warpsim::timing
