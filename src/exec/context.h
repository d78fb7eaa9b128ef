// What a micro-op can reach while it runs. Each host thread has one.
#pragma once

#include <string_view>
#include <vector>

#include "base/error.h"
#include "exec/kernel.h"
#include "exec/memory/page_table.h"
#include "exec/memory/store_log.h"
#include "exec/warp/hold.h"
#include "exec/warp/register_file.h"
#include "exec/work.h"

namespace warpsim::observe {
class Observer;
}  // namespace warpsim::observe

namespace warpsim::exec {

class AddressSink;
class Block;
class CausalClock;
class Completions;
class Frequency;
class Grid;
class ToggleMeter;
class Warp;

// How a running warp learns the time; each mode has its own.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual Cycle now(const Warp& warp) const = 0;
  [[nodiscard]] virtual const Frequency& frequency() const = 0;
};

// What a handler asks of the interpreter.
enum class Request : u8 {
  kNone,
  kPause,             // the trace is long enough
  kAwaitWindow,       // its results come when the window ends
  kRetryAfterWindow,  // it did nothing, since this warp's updates must take effect first
  kHold,              // it did nothing, since the other warps must catch up first
};

struct Context {
  template <class T>
  [[nodiscard]] T* lanes(Operand operand) const {
    return reinterpret_cast<T*>(banks[operand.bank] + operand.offset);
  }
  [[nodiscard]] LaneMask& predicate(Operand operand) const { return *lanes<LaneMask>(operand); }
  void set_predicate(Operand operand, LaneMask value, LaneMask mask) const {
    predicate(operand) ^= (predicate(operand) ^ value) & mask;
  }

  [[nodiscard]] LaneMask enabled_lanes(const MicroOp& op, LaneMask active) const {
    return active & (predicate(op.guard) ^ op.guard_inversion);
  }

  // Ends the kernel, naming the thread and the line.
  [[noreturn]] void fault(Status status, const MicroOp& op, u32 lane, std::string_view what) const;

  std::array<std::byte*, kWidthCount + 1> banks{};
  std::byte* shared = nullptr;
  u32 shared_bytes = 0;
  u32 shared_base = 0;  // the shared address at which the block's own memory starts
  u32 stack_base = 0;   // of the running function, in local memory
  Request request = Request::kNone;

  Warp* warp = nullptr;
  Block* block = nullptr;
  Grid* grid = nullptr;
  const PageTable* pages = nullptr;
  const Clock* clock = nullptr;
  Completions* completions = nullptr;
  // If it watches execution. An access that does not go through resolve() must call show_access().
  observe::Observer* observer = nullptr;

  // In functional mode only.
  bool is_concurrent = false;  // other threads or processes run blocks too
  Horizon horizon = kNoHorizon;
  CausalClock* causal_clock = nullptr;  // if the kernel reads the clock
  Work work;                            // of this thread's present turn, if the grid has a survey

  // In timing mode only.
  Trace* trace = nullptr;
  const AddressSink* addresses = nullptr;
  StoreLog* log = nullptr;
  ToggleMeter* toggles = nullptr;  // while the running warp is in the sample

  // Left by warps that have finished, and still warm in the host's caches.
  HugeVector<RegisterFile> spare_registers;
  // For a result that only some lanes take. On the stack, it would cost every handler a frame.
  mutable Lanes<u64> scratch;
};

}  // namespace warpsim::exec
