// One piece of work for a device, with what it waits for.
#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "device/command_order.h"
#include "device/ranges.h"
#include "exec/grid.h"
#include "links/node.h"

namespace warpsim::device {

struct Command;
struct Stream;

// No work: only a moment that others can wait for.
struct Mark {
  bool is_stamped = false;  // The GPU writes down the time, which holds up the stream.
};

// It is done once `holds`, which is polled.
struct Condition {
  std::function<bool()> holds;
};

// Work that is chosen only when its turn has come. `spawn_next` gets a mark of the present moment
// and returns the end of what it has spawned. It is asked again after that end, until it gives
// null.
struct Choice {
  std::function<std::shared_ptr<const Command>(const std::shared_ptr<const Command>&)> spawn_next;
};

struct KernelRun {
  // Of a launch that a kernel has made.
  struct Nesting {
    Cycles gap;  // after what it follows in its stream
    bool is_tail;
    bool is_parent_timed;
    std::shared_ptr<void> slot;  // among the pending launches
  };

  std::unique_ptr<exec::Grid> grid;
  bool may_start_early = false;  // beside the kernel before it, by programmatic dependent launch
  std::optional<Nesting> nesting{};
};

// A copy, a fill, or anything else that is done at once under the simulator's lock.
struct Transfer {
  // What it moves, for a profiler.
  struct Traffic {
    u64 to = 0;
    u64 from = 0;  // 0 for a fill
    u64 bytes = 0;
    u32 pattern = 0;
  };

  struct Way {
    links::Node from;
    links::Node to;
    bool via_host;
  };

  std::function<void()> perform{};
  Time duration{};  // with none, it needs no copy engine
  bool writes_to_host = false;
  bool is_within_device = false;  // The front end then adds to its duration when it starts.
  Traffic traffic{};
  std::optional<Way> way{};                  // if it takes a link
  std::optional<links::Node> prefetch_to{};  // It only moves the managed memory of its traffic.
};

// It is made on the helper thread, without the lock.
struct HostCall {
  std::function<void()> call;
  std::function<void()> after_fault{};  // with this, a fault does not cancel the call
};

// How the program had marked a part of itself.
struct Marking {
  bool is_profiled = false;  // it had started its profiler
  ranges::Open ranges;       // of NVTX
};

struct Command {
  enum class State : u8 { kWaiting, kRunning, kDone };

  // Null unless it is a kernel that has not ended.
  [[nodiscard]] exec::Grid* grid() const {
    const auto* run = std::get_if<KernelRun>(&work);
    return run == nullptr ? nullptr : run->grid.get();
  }
  template <class Kind>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Kind>(work);
  }

  std::vector<std::shared_ptr<const Command>> after{};  // besides the one before it in its stream
  std::variant<Mark, Condition, Choice, KernelRun, Transfer, HostCall> work{};
  u32 cause = 0;                  // for a profiler: the call that asked for it
  Marking marking{};              // at that call
  bool follows_in_graph = false;  // it is a node of a graph, and not a first one

  Precedence precedence{};  // what it follows, and then itself, if the order is kept

  State state = State::kWaiting;
  Time sent{};  // by the host
  Time earliest{};
  Time end{};                                                // it may lie ahead of the host's clock
  mutable std::vector<std::shared_ptr<Stream>> followers{};  // that can do nothing until it is done
};

}  // namespace warpsim::device
