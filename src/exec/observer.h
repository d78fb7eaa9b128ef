// What a plug-in can see of a run. The simulator then uses one host thread, so that an observer
// needs no lock, unless it allows more. Ours are in observe/ and debugger/.
#pragma once

#include <optional>
#include <string_view>

#include "base/error.h"
#include "base/types.h"
#include "exec/cost.h"
#include "exec/lanes.h"

namespace warpsim::device {
class AddressSpace;
struct Allocation;
class Device;
class Precedence;
}  // namespace warpsim::device

namespace warpsim::exec {
struct Access;
class Block;
struct Context;
class Grid;
struct MicroOp;
class Warp;
}  // namespace warpsim::exec

namespace warpsim::timing {
class Inspector;
struct TimedRequest;
}  // namespace warpsim::timing

namespace warpsim::observe {

struct Setup;

// A queue of a device.
struct Queue {
  const device::Device& device;
  u64 stream;
};

// One row of a copy or a fill.
struct Write {
  u64 to = 0;
  u64 from = 0;  // 0 for a fill
  u64 bytes = 0;
  bool is_queued = false;  // It belongs to the transfer that has started last.
};

// A step by which a warp orders its accesses with others, apart from barriers and atomics.
struct Sync {
  enum class Kind : u8 {
    kFence,
    kCommit,  // closes a group of `queue`
    kAwait,   // all groups of `queue` are done, but for the newest `groups_left`
    kClusterArrival,
    kClusterWait,  // that has ended
    // These are at the mbarrier of `rank` and `offset`.
    kArrival,
    kArrivalAfterCopies,
    kPhaseSeen,
  };

  Kind kind = Kind::kFence;
  exec::Queue queue = exec::Queue::kCopies;
  u32 groups_left = 0;
  u32 rank = 0;
  u32 offset = 0;
};

// The side of one lane's bulk copy that is in shared memory.
struct BulkRange {
  u32 lane = 0;
  u32 rank = 0;
  u32 offset = 0;
  u32 bytes = 0;
  std::optional<u32> mbarrier{};  // With one it writes the range, and without one it reads it.
};

// One machine instruction of the cycle model.
struct Issue {
  Cycle cycle;
  u32 sub_core;
  const exec::Block& block;
  const exec::Warp& warp;
  u32 op;                   // in Kernel::ops
  Cycles waited;            // since the warp's last issue
  std::string_view reason;  // the counter of the stall that held it until it was ready
};

class Observer {
 public:
  using Setup = observe::Setup;

  virtual ~Observer() = default;

  // The host. A call is one entry into the simulator.
  virtual void on_call(Time /*start*/, Time /*end*/) {}
  // The simulator touches the GPUs' memory only from a wake to a rest. Either may repeat.
  virtual void on_wake() {}
  virtual void on_rest(bool /*has_waited*/) {}
  virtual void on_allocate(const device::Allocation& /*allocation*/) {}
  virtual void on_release(const device::Allocation& /*allocation*/) {}
  // A kernel starts, or with no grid a transfer. `precedence` lasts until it ends, and is empty
  // unless the observer has asked Setup::order to be kept.
  virtual void on_command(const exec::Grid* /*grid*/, const Queue& /*queue*/,
                          device::Precedence& /*precedence*/) {}
  // The rows of a transfer come first, and then the transfer.
  virtual void on_write(const Write& /*write*/) {}
  virtual void on_transfer(const Queue& /*queue*/, Time /*start*/, Time /*end*/) {}
  virtual void on_kernel_end(const exec::Grid& /*grid*/, const Queue& /*queue*/) {}
  // The process ends. Returns false to make it fail.
  virtual bool on_exit() { return true; }

  // Execution, in both modes, if `watches_execution`. The cycle model runs a warp ahead of its
  // issues, and may try a micro-op again.
  virtual void on_block_start(const exec::Block& /*block*/) {}
  virtual void on_block_end(const exec::Block& /*block*/) {}
  // Before any micro-op, with the lanes that its guard lets through.
  virtual void on_execute(const exec::Context& /*context*/, const exec::MicroOp& /*op*/,
                          exec::LaneMask /*lanes*/) {}
  // Before a load, a store or an atomic. The addresses are as the program has them, and may be bad.
  virtual void on_access(const exec::Context& /*context*/, const exec::MicroOp& /*op*/,
                         const exec::Access& /*access*/, exec::LaneMask /*lanes*/,
                         const exec::Lanes<u64>& /*addresses*/) {}
  // Most accesses to the block's own shared memory come here first, since they are the most
  // frequent. A lane is at its base plus `displacement`. Returns true to be spared on_access.
  virtual bool on_shared(const exec::Context& /*context*/, const exec::MicroOp& /*op*/,
                         const exec::Access& /*access*/, exec::LaneMask /*lanes*/,
                         const u32* /*bases*/, u32 /*displacement*/) {
    return false;
  }
  // As on_access, for one lane's bulk copy or mbarrier, whose size can be any.
  virtual void on_range(const exec::Context& /*context*/, const exec::MicroOp& /*op*/,
                        const exec::Access& /*access*/, u32 /*lane*/, u64 /*address*/) {}
  virtual void on_bulk(const exec::Context& /*context*/, const exec::MicroOp& /*op*/,
                       const BulkRange& /*range*/) {}
  // The tensor core reads 16 bytes of shared memory at each of these offsets, for `wgmma`.
  virtual void on_matrix(const exec::Context& /*context*/, const exec::MicroOp& /*op*/,
                         exec::LaneMask /*rows*/, const exec::Lanes<u64>& /*offsets*/) {}
  virtual void on_sync(const exec::Context& /*context*/, const exec::MicroOp& /*op*/,
                       const Sync& /*sync*/) {}
  // The mbarrier at this offset has ended a phase.
  virtual void on_phase(const exec::Block& /*block*/, u32 /*offset*/) {}
  // Before a barrier, shuffle or vote, once all the lanes that will come are there.
  virtual void on_meet(const exec::Context& /*context*/, const exec::MicroOp& /*op*/,
                       exec::LaneMask /*lanes*/) {}
  // A barrier is complete. Both are masks of the block's warps.
  virtual void on_barrier(const exec::Block& /*block*/, u32 /*arrived*/, u32 /*waiting*/) {}
  // These lanes have run `brkpt`. It ends the kernel unless an observer returns true.
  virtual bool on_brkpt(const exec::Context& /*context*/, exec::LaneMask /*lanes*/) {
    return false;
  }
  // The error is about to end the kernel. No thread is named where all wait for each other.
  virtual void on_fault(const exec::Block& /*block*/, std::optional<u32> /*thread*/,
                        const Error& /*error*/) {}
  // A sanitizer has just printed a finding about this thread of a block.
  virtual void on_finding(std::string_view /*kind*/, u32 /*thread*/) {}

  // The cycle model. Each SM's events are in order of time, but one SM may be ahead of another.
  virtual void on_timed(const exec::Grid& /*grid*/, timing::Inspector& /*model*/) {}
  virtual void on_residency(const exec::Block& /*block*/, Cycle /*start*/, Cycle /*end*/) {}
  // These two if `watches_issues`.
  virtual void on_issue(const Issue& /*issue*/) {}
  virtual void on_request(const timing::TimedRequest& /*request*/) {}

  // The frequent events cost time, so an observer asks for them in its constructor.
  bool watches_execution = false;
  bool skips_instructions = false;  // Of execution, it can do without on_execute, the dearest.
  // The cycle model then runs no warp further ahead of its issues than one micro-op.
  bool keeps_in_step = false;
  bool watches_issues = false;
  bool needs_profiles = false;  // Grid::profile
  // Events of execution, of the cycle model and of a kernel's heap may then come side by side, and
  // those of different SMs in any order.
  bool allows_threads = false;
};

}  // namespace warpsim::observe
