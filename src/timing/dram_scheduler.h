// The interface of DRAM schedulers; the built-in ones are in policies/. Each channel has one.
#pragma once

#include <span>

#include "config/policy.h"
#include "timing/engine/port.h"
#include "timing/site.h"

namespace warpsim::timing {

struct DramBank {
  static constexpr u32 kClosed = ~0U;

  u32 open_row = kClosed;
  Ticks row_ready;   // when the open row can be read and written
  Ticks can_reopen;  // when another row can start to open
};

class DramScheduler {
 public:
  struct Setup {
    const config::Config& config;
    DramSite& channel;
  };

  virtual ~DramScheduler() = default;

  // Returns an index in `waiting`, which is in order of arrival, is never empty, and holds either
  // reads or writes. An access keeps the bus busy if its row can start to open by `deadline`.
  virtual u32 pick(std::span<const DramAccess> waiting, std::span<const DramBank> banks,
                   Ticks deadline) = 0;
};

}  // namespace warpsim::timing
