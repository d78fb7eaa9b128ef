// Work for a device, and the queues that keep it in order.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "exec/grid.h"

namespace warpsim::device {

class Context;
class Device;
struct Stream;

// A kernel, a transfer, a call on the host, or with none of them just a mark in time.
struct Command {
  enum class State : u8 { kWaiting, kRunning, kDone };

  std::vector<std::shared_ptr<const Command>> after;  // besides the one before it in its stream

  std::function<bool()> ready_when;  // a further condition, which is polled
  // Asked over and over once all that is done, with a mark of that moment. It may spawn work and
  // return its end, which is then waited for too.
  std::function<std::shared_ptr<const Command>(const std::shared_ptr<const Command>&)> prelude;

  std::unique_ptr<exec::Grid> grid;
  std::function<void()> transfer;
  Time transfer_time{};  // with none, it needs no copy engine
  std::function<void()> host_call;
  std::function<void()> after_fault;  // with this, a fault does not cancel the call on the host

  bool writes_to_host = false;  // a transfer does

  // For a profiler: what a transfer moves, and the call that asked for the command.
  struct Traffic {
    u64 to = 0;
    u64 from = 0;  // 0 for a fill
    u64 bytes = 0;
    u32 pattern = 0;
  } traffic{};
  u32 cause = 0;

  State state = State::kWaiting;
  Time earliest{};
  Time end{};                                                // it may lie ahead of the host's clock
  mutable std::vector<std::shared_ptr<Stream>> followers{};  // that can do nothing until it is done
};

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
