// The interface of DRAM schedulers; they are in policies/. Each channel has one.
#pragma once

#include <span>

#include "config/policy.h"
#include "timing/port.h"

namespace warpsim::timing {

struct DramAccess {
  u32 row = 0;
  u32 fill = 0;  // what to tell L2 when a read is done
  u16 bank = 0;
  u8 sectors = 0;  // how many
  u8 grid = 0;
};

struct DramBank {
  static constexpr u32 kClosed = ~0U;

  u32 open_row = kClosed;
  Ticks row_ready;   // for reading and writing the open row
  Ticks can_reopen;  // with another row
};

class DramScheduler {
 public:
  struct Setup {
    const config::Config& config;
  };

  virtual ~DramScheduler() = default;

  // Returns an index in `waiting`, which is in order of arrival and never empty. An access keeps
  // the bus busy if its row can start to open by `deadline`.
  virtual u32 pick(std::span<const DramAccess> waiting, std::span<const DramBank> banks,
                   Ticks deadline) = 0;
};

}  // namespace warpsim::timing
