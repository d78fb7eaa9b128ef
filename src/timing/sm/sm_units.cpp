// What an SM does beyond plain arithmetic: it lets `exec` run a warp on, and hands instructions to
// its units.
#include "base/atomic_bounds.h"
#include "timing/sm/doubts.h"
#include "timing/sm/sm.h"

namespace warpsim::timing {
namespace {

using exec::Queue;
using exec::Record;
using exec::Stop;
using exec::Unit;
using exec::UnitClass;

// A wide load goes by half or quarter warps, and skips those without a lane. A `cp.async` holds L1
// for as long as the widest load does (calibrate/tensor.cu).
u32 least_passes_of(const Step& step, const TimedOp& op, exec::LaneMask lanes) {
  if (step.kind == UnitClass::kCopy) return 4;
  if (op.words <= 1 || lanes == exec::kAllLanes) return op.words;
  const u32 width = exec::kWarpSize / op.words;
  u32 passes = 0;
  for (; lanes != 0; lanes >>= width) passes += (lanes & ((1U << width) - 1)) != 0 ? 1 : 0;
  return passes;
}

}  // namespace

// The instruction buffer is empty. Returns false if the warp has no next instruction for now.
bool Sm::refill(WarpSlot& warp, Wait earliest) {
  // The window that `exec` stopped for may have ended while the buffer was issued.
  if (warp.stop == Stop::kWindow && warp.executed_in != window_end_) warp.stop = Stop::kPaused;
  while (warp.stop == Stop::kPaused && warp.buffer.is_empty()) execute(warp, false);
  if (!warp.buffer.is_empty()) return true;
  switch (warp.stop) {
    case Stop::kOrdered:
      return warp.is_unexecuted = true;
    case Stop::kWindow:
      warp.stop = Stop::kPaused;
      sleep(warp, Sleep::kWindow, {earliest.until(), Stall::kGlobalMemory});
      break;
    case Stop::kBlocked:
      sleep(warp, Sleep::kBarrier, earliest);
      limit_wait(warp);
      break;
    default:
      // The warp has finished, so the others at a barrier no longer wait for it.
      release_barrier(*warp.block, now() + barriers_.latency());
      warp.loads_under_way == 0 ? retire(warp) : sleep(warp, Sleep::kLoad, earliest);
  }
  return false;
}

// Lets `exec` run the warp on, and takes its records.
void Sm::execute(WarpSlot& warp, bool at_issue) {
  exec::Trace& trace = warp.trace;
  trace.clear();
  context_->trace = &trace;
  warp.stop = exec::ToggleMeter::samples(warp.number, warp.warp->executed().by_warps)
                  ? run_sampled(warp, at_issue)
                  : warp.warp->run(*context_, at_issue);
  warp.buffer.load(trace);
  warp.next_op = warp.warp->next_op();
  warp.executed_in = window_end_;
}

Stop Sm::run_sampled(WarpSlot& warp, bool at_issue) {
  exec::ToggleMeter meter;
  context_->toggles = &meter;
  const Stop stop = warp.warp->run(*context_, at_issue);
  context_->toggles = nullptr;
  warp.block->grid->grid->toggles.add_atomically(meter.counts);
  return stop;
}

// Runs an ordered micro-op, now that its cycle has come. If the warp cannot issue after all, it is
// put to sleep.
bool Sm::can_complete(WarpSlot& warp, const Step& step) {
  const bool may_send =
      exec::reaches_memory(step.kind) &&
      (warp.is_unexecuted ? warp.op->may_be_global : warp.buffer.record->lines != 0);
  if (may_send && !std::exchange(warp.has_priority, false) &&
      (lsu_.l1.is_congested() || !congested_.empty())) {
    warp.sleep = Sleep::kCongestion;
    congested_.push_back(warp.id);
    return false;
  }
  if (step.unit == Unit::kFence) {
    warp.fence_start = std::min(warp.fence_start, now());
    warp.writes_under_way += lsu_.l1.write_back_all(now(), warp.id, warp.grid);
    if (warp.writes_under_way != 0) {
      sleep(warp, Sleep::kWrites, {now(), Stall::kFence});
      return false;
    }
  }
  if (step.unit == Unit::kAwaitGrid)
    lower_atomically(warp.block->grid->grid->milestones.first_wait.number, now().number);
  if (step.unit == Unit::kAwaitGrid && warp.block->grid->prerequisite_end > now()) {
    const Cycle end = warp.block->grid->prerequisite_end;
    sleep(warp, Sleep::kPrerequisite, {end == kNever ? now() : end, Stall::kFence});
    if (end != kNever) resume(warp);
    return false;
  }
  if (std::exchange(warp.is_unexecuted, false)) {
    execute(warp, true);
    if (warp.buffer.is_empty()) {
      sleep(warp, Sleep::kWindow, {now(), Stall::kFence});
      warp.stop = Stop::kPaused;
      admit_congested();
      return false;
    }
  }
  const Record& record = *warp.buffer.record;
  if (step.unit == Unit::kAwait && record.lanes != 0 &&
      async_.work_of(warp.id, warp.op->queue).end_of_groups_but(record.groups_left()) == kNever) {
    sleep(warp, Sleep::kLoad, {now(), Stall::kGlobalMemory});
    return false;
  }
  return true;
}

// The last machine instruction of a micro-op issues. This enters its results in the scoreboard, and
// returns when the warp can issue again.
Wait Sm::finish_op(WarpSlot& warp, const Step& step) {
  const TimedOp& op = *warp.op;
  const Record& record = *warp.buffer.record++;
  Wait next = step.stall_after(now());
  Wait results = warp.take_results(step, now());
  if (step.kind == UnitClass::kArithmetic) {
    // A constant that is an operand holds up the whole warp until it is there.
    next = next.or_later(read_constants(warp, record, now()));
  } else if (step.kind == UnitClass::kControl) {
    next = issue_control(warp, step, record);
  } else if (step.kind == UnitClass::kLookUp) {
    results = look_up(warp, step, record);
  } else if (step.kind == UnitClass::kBackground) {
    if (step.unit == Unit::kMbarrier) results = access_memory(warp, step, record);
    next = issue_background(warp, step, record);
  } else {
    results = access_memory(warp, step, record);
  }
  warp.scoreboard.set_results(op.dependences, results);
  return next;
}

// Returns when the warp can issue again.
Wait Sm::issue_control(WarpSlot& warp, const Step& step, const Record& record) {
  if (step.unit == Unit::kBranch) return take_branch(warp, step, record);
  if (step.unit == Unit::kSleep)
    return {now() + kOneCycle + std::exchange(warp.trace.sleep, {}), Stall::kSleep};
  if (step.unit == Unit::kAllowGrid && record.lanes != 0) allow_next_grid(*warp.block, now());
  if (step.unit == Unit::kAllowGrid || step.unit == Unit::kAwaitGrid)
    return step.stall_after(now());
  // Barriers and fences come after the warp's earlier accesses.
  const Cycle start = std::max(now(), warp.last_access);
  if (step.unit == Unit::kFence) {
    const Cycle has_asked_l2 =
        std::exchange(warp.fence_start, kNever) + warp.block->grid->far_latency;
    return {std::max(start, has_asked_l2) + fence_latency_, Stall::kFence};
  }
  warp.ready = step.stall_after(now());
  release_barrier(*warp.block, barriers_.arrive(std::max(start, pass_queue(warp))));
  return warp.ready;
}

// Returns when the warp can issue again.
[[gnu::noinline]] Wait Sm::issue_background(WarpSlot& warp, const Step& step,
                                            const Record& record) {
  const TimedOp& op = *warp.op;
  warp.ready = {now() + kOneCycle, Stall::kDependency};
  if (record.lanes == 0) return warp.ready;
  if (step.unit == Unit::kWarpgroup) {
    const Cycle fed = lsu_.take_passes(now(), record.passes) + Cycles{record.passes};
    const auto [ready, busy] = tensor_cores_[warp.sub_core].multiply(now(), op.work, fed);
    async_.work_of(warp.id, op.queue).add(ready);
    sub_cores_[warp.sub_core].registers.share_until(tensor_cores_[warp.sub_core].free_at());
    IssueCounters::count_pipe(warp, Pipe::kTensor, busy);
    note_product(warp, tensor_cores_[warp.sub_core].free_at());
  } else if (step.unit == Unit::kCommit) {
    async_.commit(now(), warp.id, op.queue);
  } else if (step.unit == Unit::kAwait) {
    warp.ready = warp.ready.or_later(
        {async_.work_of(warp.id, op.queue).end_of_groups_but(record.groups_left()),
         op.queue == Queue::kWarpgroup ? Stall::kDependency : Stall::kGlobalMemory});
  }
  release_barrier(*warp.block, now() + kOneCycle);
  return warp.ready;
}

// Reads a special register, or constant memory, which takes a pass for each distinct address.
// Returns when the results are ready.
Wait Sm::look_up(WarpSlot& warp, const Step& step, const Record& record) {
  if (step.unit == Unit::kSpecialRegister) {
    // Nsight Compute counts a pass of the data path for it.
    const Cycle start = std::max(pass_queue(warp), lsu_.take_passes(now(), 1));
    return {start + Cycles{step.latency}, Stall::kSharedMemory};
  }
  const Cycles replays = Cycles{step.interval} * std::max<s32>(record.passes - 1, 0);
  sub_cores_[warp.sub_core].occupy(step.pipe, now(), now() + Cycles{step.interval} + replays);
  return read_constants(warp, record, now()) + (Cycles{step.latency} + replays);
}

// Barriers and special registers are reached through the queue of memory instructions. Returns when
// the instruction leaves that.
Cycle Sm::pass_queue(WarpSlot& warp) {
  const Cycle left = lsu_.pass_queue(now(), warp.sub_core);
  note_full_queue(warp);
  return left;
}

void Sm::note_full_queue(const WarpSlot& warp) {
  const Cycle until = lsu_.queue_full_until(warp.sub_core);
  if (until > now() + kOneCycle) sub_cores_[warp.sub_core].occupy(Pipe::kMemory, now(), until);
}

// Returns when the constant cache has all that the instruction reads from `at` on.
Wait Sm::read_constants(WarpSlot& warp, const Record& record, Cycle at) {
  Cycle ready = at;
  for (const exec::LineAccess& line : warp.buffer.take_lines(record.lines))
    ready = std::max(ready, fetched_[warp.grid]->constants.read(at, line.line));
  return {ready, Stall::kSharedMemory};
}

Wait Sm::read_parameters(const WarpSlot& warp, u8 line, Cycle at) {
  return {fetched_[warp.grid]->constants.read_parameters(at, line), Stall::kSharedMemory};
}

// Returns when the results are ready.
[[gnu::flatten]] Wait Sm::access_memory(WarpSlot& warp, const Step& step, const Record& record) {
  LoadStoreUnit::Outcome outcome;
  // An instruction that no lane takes part in still makes its pass.
  if (step.kind == UnitClass::kShuffle || record.lanes == 0) {
    outcome.start = lsu_.issue_pass(now(), warp.sub_core);
    outcome.ready = outcome.start + Cycles{step.latency};
  } else {
    outcome = send_to_lsu(warp, step, record);
  }
  admit_congested();
  warp.last_access = outcome.start;
  note_full_queue(warp);
  if (outcome.ready == kNever) ++warp.loads_under_way;
  return {outcome.ready, record.lines == 0 ? Stall::kSharedMemory : Stall::kGlobalMemory};
}

AccessHints Sm::hints_of(const WarpSlot& warp, const Record& record) {
  const exec::CacheHints named = warp.ops[record.op].hints;
  return {named,
          {named.has_policy ? warp.trace.policies[&record - warp.trace.records.data()] : 0},
          warp.block->block.grid().launch.window};
}

LoadStoreUnit::Outcome Sm::send_to_lsu(WarpSlot& warp, const Step& step, const Record& record) {
  BackgroundWork* const copies =
      step.kind == UnitClass::kCopy ? &async_.work_of(warp.id, Queue::kCopies) : nullptr;
  std::optional<AccessHints> hints;
  if (record.lines != 0 && (warp.op->has_hints || has_seen_window_)) [[unlikely]]
    hints = hints_of(warp, record);
  const MemoryAccess access{
      .lines = warp.buffer.take_lines(record.lines),
      .token = {warp.id, copies == nullptr ? record.op : kCopyToken + copies->started()},
      .bank_passes = record.passes,
      .least_passes = least_passes_of(step, *warp.op, record.lanes),
      .pc = record.op,
      .warp = warp.id,
      .grid = warp.grid,
      .kind = warp.op->access_kind,
      .hints = hints ? &*hints : nullptr};
  if (warp.op->doubt != exec::Doubt::kNone) count_doubt(site_.counts(warp.grid), warp.op->doubt);
  LoadStoreUnit::Outcome outcome = lsu_.issue(now(), warp.sub_core, access);
  if (record.passes > 1 && access.lines.empty()) {
    lsu_.shared.count_conflicts(warp.grid, record.passes, warp.op->conflict_free_passes);
  }
  if (outcome.ready != kNever) {
    if (record.is_remote != 0)
      outcome.ready = lsu_.shared.cross_cluster(outcome.ready, record.passes);
    outcome.ready = outcome.ready + Cycles{warp.op->texture_latency};
  }
  if (copies != nullptr) copies->add(outcome.ready);
  if (outcome.writes != 0) {
    warp.writes_under_way += outcome.writes;
    warp.last_write = outcome.start;
  }
  return outcome;
}

}  // namespace warpsim::timing
