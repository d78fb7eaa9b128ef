// What the choice of a kernel needs to know of the GPU, all from the driver.
#pragma once

#include <cuda.h>

namespace warpsim::standins {

struct Gpu {
  CUdevice device = 0;
  int architecture = 0;  // 90 for sm_90
  int sms = 0;
  int threads_per_sm = 0;
  int shared_per_sm = 0;
  int shared_per_block = 0;

  // That of the calling thread's context. If it has none, it gets device 0's, as from the runtime.
  static const Gpu& current();
};

}  // namespace warpsim::standins
