// A sub-core's tensor core, as warpgroup products (wgmma) use it: they queue here and run while
// their warp goes on. An mma goes through the tensor pipe like any other arithmetic.
#pragma once

#include "config/config.h"
#include "timing/engine/port.h"

namespace warpsim::timing {

class TensorCore {
 public:
  struct Outcome {
    Cycle ready;
    Cycles busy;
  };

  explicit TensorCore(const config::Config& config);

  // `work` is in units of 1024 multiply-adds. Its operands have all come from shared memory at
  // `fed`.
  Outcome multiply(Cycle now, u32 work, Cycle fed);
  [[nodiscard]] Cycle free_at() const { return port_.free_at(); }

 private:
  Cycles latency_;
  Ticks interval_;
  Port port_;
};

}  // namespace warpsim::timing
