// The life of a warp's instruction: it is fetched, waits for its operands, issues to one of the
// SM's parts, and makes its results ready.
#include "exec/least_passes.h"
#include "timing/sm/doubts.h"
#include "timing/sm/sm.h"

namespace warpsim::timing {
namespace {

using exec::Queue;
using exec::Record;
using exec::Stop;
using exec::Unit;
using exec::UnitClass;

constexpr Cycles kOneCycle{1};
constexpr std::size_t kRecordsAhead = 6;  // about a line of the host's cache

Wait stall_after(const Step& step, Cycle issue) {
  return {issue + Cycles{step.stall},
          step.pipe == Pipe::kBranch ? Stall::kBranch : Stall::kDependency};
}

MemoryAccess::Kind kind_of(const Step& step, const TimedOp& op) {
  using enum MemoryAccess::Kind;
  if (step.kind == UnitClass::kStore) return kStore;
  if (step.kind == UnitClass::kAtomic) return op.result_count == 0 ? kReduce : kAtomic;
  return step.unit == Unit::kLoadPastL1 || step.unit == Unit::kCopyPastL1 ? kLoadPastL1 : kLoad;
}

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

// Finds the warp's next instruction, and tells its sub-core when that can issue.
void Sm::fetch(WarpSlot& warp, Wait earliest) {
  InstructionBuffer& buffer = warp.buffer;
  for (;;) {
    if (buffer.is_empty() && !warp.is_unexecuted && !refill(warp, earliest)) return;
    const TimedOp& op = warp.ops[warp.is_unexecuted ? warp.next_op : buffer.record->op];
    if (op.parameter_line != 0) [[unlikely]]
      earliest = earliest.or_later(read_parameters(warp, op.parameter_line, earliest.until()));
    const Wait operands = warp.scoreboard.operands_of(op, guard_latency_);
    if (operands >= Scoreboard::kUnknown || (op.changes_frame && warp.loads_under_way != 0))
      return sleep(warp, Sleep::kLoad, earliest);
    if (op.steps != nullptr) {
      warp.op = &op;
      warp.step = op.steps;
      warp.ready = earliest.or_later(operands).or_later(warp.code->wait_for(op.code_line, now()));
      host_prefetch(buffer.record + kRecordsAhead);
      if (!warp.is_unexecuted && buffer.record->lines != 0)
        lsu_.l1.host_prefetch_sets({buffer.line, buffer.record->lines});
      return sub_cores_[warp.sub_core].wake(warp.slot, op.steps->pipe, warp.ready.until(), now());
    }
    // A micro-op that stands for no machine instruction hands its operands' time to its results.
    warp.scoreboard.set_results(op, operands);
    if (buffer.record->lines != 0) [[unlikely]]
      earliest = earliest.or_later(read_constants(warp, *buffer.record, earliest.until()));
    ++buffer.record;
  }
}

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
  trace.records.clear();
  trace.lines.clear();
  context_->trace = &trace;
  warp.stop = warp.warp->run(*context_, at_issue);
  warp.buffer.load(trace);
  warp.next_op = warp.warp->next_op();
  warp.executed_in = window_end_;
}

void Sm::issue_cycle() {
  for (u32 index = 0; SubCore & sub_core : sub_cores_) {
    if (sub_core.next() == now()) {
      if (const std::optional<SubCore::Choice> choice = sub_core.choose(now()))
        issue(warps_[choice->slot * site_.sub_cores + index], sub_core, choice->pipe_was_busy);
    }
    ++index;
  }
}

void Sm::issue(WarpSlot& warp, SubCore& sub_core, Cycles pipe_was_busy) {
  const Step& step = *warp.step;
  const Cycle cycle = now();
  counters_.count_stalls(warp, pipe_was_busy);
  const Cycle idle_since = std::exchange(warp.idle_since, cycle);
  if (step.is_last && (step.pipe == Pipe::kMemory || warp.is_unexecuted) &&
      !can_complete(warp, step))
    return;

  counters_.count_issue(warp, idle_since);
  warp.idle_since = cycle + kOneCycle;
  sub_core.pipes().occupy(step.pipe, cycle, cycle + Cycles{step.interval});
  const Cycle operands_read = sub_core.registers.read(cycle, warp.slot, step);
  if (&step == warp.op->steps) warp.first_step = cycle;
  if (step.is_last) {
    fetch(warp, finish_op(warp, step));
  } else {
    if (step.unit == Unit::kSpecialRegister) lsu_.take_passes(cycle, 1);
    warp.ready = stall_after(step, cycle);
    sub_core.wake(warp.slot, (++warp.step)->pipe, warp.ready.until(), cycle);
  }
  if (operands_read > cycle + kOneCycle) sub_core.hold_arithmetic(cycle, operands_read);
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
  Wait next = stall_after(step, now());
  Wait results{std::max(now() + Cycles{step.latency}, warp.first_step + Cycles{op.chain}),
               Stall::kDependency};
  if (step.kind == UnitClass::kArithmetic) {
    results = results + sub_cores_[warp.sub_core].registers.latency();
    // A constant that is an operand holds up the whole warp until it is there.
    if (record.lines != 0) [[unlikely]]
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
  warp.scoreboard.set_results(op, results);
  return next;
}

// Returns when the warp can issue again.
Wait Sm::issue_control(WarpSlot& warp, const Step& step, const Record& record) {
  if (step.unit == Unit::kBranch) {
    const Wait next{now() + (record.lanes != 0 ? taken_branch_latency_ : branch_latency_),
                    Stall::kBranch};
    if (record.diverges == 0) return next;
    // One more group of lanes will issue the instruction at which they join again.
    counters_.count_extra_issue(warp.grid);
    return next + Cycles{step.latency} + further_split_latency_ * record.further_splits();
  }
  if (step.unit == Unit::kSleep)
    return {now() + kOneCycle + std::exchange(warp.trace.sleep, {}), Stall::kSleep};
  if (step.unit == Unit::kAllowGrid && record.lanes != 0) allow_next_grid(*warp.block, now());
  if (step.unit == Unit::kAllowGrid || step.unit == Unit::kAwaitGrid)
    return stall_after(step, now());
  // Barriers and fences come after the warp's earlier accesses.
  const Cycle start = std::max(now(), warp.last_access);
  if (step.unit == Unit::kFence) {
    const Cycle has_asked_l2 =
        std::exchange(warp.fence_start, kNever) + warp.block->grid->far_latency;
    return {std::max(start, has_asked_l2) + fence_latency_, Stall::kFence};
  }
  warp.ready = stall_after(step, now());
  release_barrier(*warp.block, barriers_.arrive(std::max(start, pass_queue(warp))));
  return warp.ready;
}

// Returns when the warp can issue again.
Wait Sm::issue_background(WarpSlot& warp, const Step& step, const Record& record) {
  const TimedOp& op = *warp.op;
  warp.ready = {now() + kOneCycle, Stall::kDependency};
  if (record.lanes == 0) return warp.ready;
  if (step.unit == Unit::kWarpgroup) {
    const Cycle fed = lsu_.take_passes(now(), record.passes) + Cycles{record.passes};
    const auto [ready, busy] = tensor_cores_[warp.sub_core].multiply(now(), op.work, fed);
    async_.work_of(warp.id, op.queue).add(ready);
    sub_cores_[warp.sub_core].registers.share_until(tensor_cores_[warp.sub_core].free_at());
    counters_.count_pipe(warp.grid, Pipe::kTensor, busy);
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
  sub_cores_[warp.sub_core].pipes().occupy(step.pipe, now(),
                                           now() + Cycles{step.interval} + replays);
  return read_constants(warp, record, now()) + (Cycles{step.latency} + replays);
}

// Barriers and special registers are reached through the queue of memory instructions. Returns when
// the instruction leaves that.
Cycle Sm::pass_queue(WarpSlot& warp) {
  const Cycle left = lsu_.pass_queue(now(), warp.sub_core);
  sub_cores_[warp.sub_core].pipes().occupy(Pipe::kMemory, now(),
                                           lsu_.queue_full_until(warp.sub_core));
  return left;
}

// Returns when the constant cache has all that the instruction reads from `at` on.
Wait Sm::read_constants(WarpSlot& warp, const Record& record, Cycle at) {
  Cycle ready = at;
  for (const exec::LineAccess& line : warp.buffer.take_lines(record.lines))
    ready = std::max(ready, fetched_[warp.grid].constants.read(at, line.line));
  return {ready, Stall::kSharedMemory};
}

Wait Sm::read_parameters(const WarpSlot& warp, u8 line, Cycle at) {
  return {fetched_[warp.grid].constants.read_parameters(at, line), Stall::kSharedMemory};
}

// Returns when the results are ready.
Wait Sm::access_memory(WarpSlot& warp, const Step& step, const Record& record) {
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
  sub_cores_[warp.sub_core].pipes().occupy(Pipe::kMemory, now(),
                                           lsu_.queue_full_until(warp.sub_core));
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
  if (warp.op->has_hints || has_seen_window_) [[unlikely]]
    hints = hints_of(warp, record);
  const MemoryAccess access{
      .lines = warp.buffer.take_lines(record.lines),
      .token = {warp.id, copies == nullptr ? record.op : kCopyToken + copies->started()},
      .bank_passes = record.passes,
      .least_passes = least_passes_of(step, *warp.op, record.lanes),
      .pc = record.op,
      .warp = warp.id,
      .grid = warp.grid,
      .kind = kind_of(step, *warp.op),
      .hints = hints ? &*hints : nullptr};
  if (warp.op->doubt != exec::Doubt::kNone) count_doubt(site_.counts(warp.grid), warp.op->doubt);
  if (reaches_host(*context_->pages, access.lines))
    count_host_access(site_.counts(warp.grid), access.lines);
  LoadStoreUnit::Outcome outcome = lsu_.issue(now(), warp.sub_core, access);
  if (record.passes > 1 && access.lines.empty()) {
    lsu_.shared.count_conflicts(warp.grid, record.passes,
                                exec::least_passes(warp.block->block.grid().kernel(), record.op));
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
