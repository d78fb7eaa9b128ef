// What a profiler inside the program hears of: its calls, and the work that they led to. Unlike an
// observer it may come and go, and it leaves the host's threads as they are.
#pragma once

#include <atomic>

#include "device/stream.h"

namespace warpsim::device {

// All of these are called with the simulator's lock.
class ActivityListener {
 public:
  virtual ~ActivityListener() = default;

  // Returns a number for the call, which becomes the `cause` of its commands.
  virtual u32 on_call_start() = 0;
  virtual void on_call_end(u32 call) = 0;
  // A kernel or a transfer has ended.
  virtual void on_work(const Command& command, const Stream& stream, Time duration) = 0;

  // Null while nobody listens. Setting it does not start the simulator.
  static std::atomic<ActivityListener*>& current();
};

// Calls `on_work`, if anybody listens.
void tell_listener(const Command& command, const Stream& stream, Time duration);

}  // namespace warpsim::device
