// A warp's state, and the interpreter that runs its micro-ops.
#pragma once

#include <vector>

#include "exec/context.h"
#include "exec/device_runtime.h"
#include "exec/warp/dynamic_stack.h"
#include "exec/warp/lane_groups.h"
#include "exec/warp/loop_watch.h"

namespace warpsim::exec {

// Why run() returned.
enum class Stop : u8 {
  kNone,
  kPaused,   // it can go on at once: the trace is long enough, or it polls and gives way
  kAhead,    // it can go on when the block's other warps have had a turn
  kHeld,     // it can go on when the other warps have come as far
  kOrdered,  // next_op() must run in the cycle in which it issues
  kWindow,   // it can go on when the window has ended
  kBlocked,  // at a barrier, or for good
  kFinished,
};

// Instructions of the PTX, as written.
struct Executed {
  u64 by_warps = 0;
  u64 by_threads = 0;

  // `count` is negative to take some back.
  void add(s64 count, LaneMask lanes) {
    by_warps += count;
    by_threads += count * std::popcount(lanes);
  }
};

class Warp {
 public:
  void start(Block& block, u32 index, LaneMask lanes);

  // With `context.trace`, it records what it does, and runs an ordered micro-op only if that is
  // the first and `at_issue` is set.
  Stop run(Context& context, bool at_issue = false);

  [[nodiscard]] u32 index() const { return index_; }
  [[nodiscard]] u32 next_op() const { return groups_.running().op; }
  [[nodiscard]] const Executed& executed() const { return executed_; }
  // An unrolled loop counts all its trips before it starts.
  void count_ahead(u64 by_warps, u64 by_threads) {
    executed_.by_warps += by_warps;
    executed_.by_threads += by_threads;
  }
  [[nodiscard]] const LaneGroups& groups() const { return groups_; }
  [[nodiscard]] const RegisterFile& registers() const { return registers_; }
  // Where the registers of a call start, or with null those of the kernel.
  std::array<std::byte*, kWidthCount + 1> banks_of(const Frame* frame);
  // Whether lanes that are elsewhere could run while these wait.
  [[nodiscard]] bool has_other_lanes_to_run() const { return groups_.has_others_to_run(); }
  // The running lanes have looked for news in vain.
  void note_poll();

  [[nodiscard]] u32 local_bytes() const { return local_bytes_; }

  u32 slot = 0;               // on its SM
  u64 update_generation = 0;  // StoreLog::generation() when it last logged an update
  std::vector<const void*> awaited_registers;  // Its logged atomics will write these.
  u32 barrier_votes = 0;   // of the barrier that it last passed: the threads that said yes
  u32 barrier_voters = 0;  // and all that were asked
  Cycles slept;
  Holding holding;
  LocalMemory local_memory;

  // Of Block::suspend().
  Cycles wait_limit;
  bool has_timed_out = false;
  u32 futile_waits = 0;  // that timed out, since one last succeeded

  u32 cluster_arrivals = 0;
  u32 warpgroup_commits = 0;
  std::unique_ptr<DynamicStack> dynamic_stack;  // from the first `alloca` on
  std::shared_ptr<LoopWatch> watch;
  std::vector<RuntimeCall> runtime_calls;  // of the lanes that are in one

 private:
  template <bool kTraced, bool kObserved>
  Stop interpret(Context& context, bool at_issue);
  template <bool kTraced, bool kObserved>
  u32 advance(Context& context, const MicroOp* ops, u32 first, LaneMask active);
  [[nodiscard]] bool needs_awaited(const Context& context, const MicroOp& op) const;
  void take_registers(Context& context);
  void bind_frame(Context& context);
  void reserve_local(u32 bytes) { local_bytes_ = std::max(local_bytes_, round_up(bytes, 16)); }
  void count(const MicroOp& op, LaneMask active, LaneMask mask, s64 times = 1);

  // These move the running group on, past `op`.
  Stop step(Context& context, const MicroOp& op, LaneMask mask);
  Stop stop_if_held(const MicroOp& op, LaneMask mask);
  Stop branch(const Context& context, u32 target, LaneMask mask);
  void branch_by_table(Context& context, const MicroOp& op, LaneMask mask);
  void call(Context& context, const MicroOp& op, u32 function, LaneMask mask);
  void call_by_address(Context& context, const MicroOp& op, LaneMask mask);
  bool meet(Context& context, const MicroOp& op, LaneMask mask);
  void run_together(Context& context, const MicroOp& op, LaneMask mask, LaneMask partners);

  LaneGroups groups_;
  RegisterFile registers_;
  Block* block_ = nullptr;
  u32 index_ = 0;
  Executed executed_;

  // Signs of waiting for another thread add up here until the lanes give way.
  u32 impatience_ = 0;
  LaneMask last_looping_ = 0;

  u32 local_bytes_ = 0;
};

}  // namespace warpsim::exec
