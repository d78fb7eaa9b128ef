// A queue that keeps a device's commands in order.
#pragma once

#include <deque>
#include <memory>

#include "device/command.h"

namespace warpsim::device {

class Context;
class Device;

struct Stream {
  Device& device;
  const Context* context = nullptr;  // null for the simulator's own errands
  u64 id = 0;                        // 0 for the default stream
  bool waits_for_default = true;
  int priority = 0;

  std::deque<std::shared_ptr<Command>> pending{};
  std::shared_ptr<const Command> last{};
};

}  // namespace warpsim::device
