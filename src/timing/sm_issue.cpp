// The life of a warp's instruction: it waits for its operands, issues, and makes its results ready.
#include "exec/least_passes.h"
#include "timing/sm.h"

namespace warpsim::timing {
namespace {

using exec::Stop;
using exec::Unit;
using Kind = MemoryUnit::Kind;

constexpr Cycles kOneCycle{1};
constexpr std::size_t kRecordsAhead = 6;  // about a line of the host's cache
constexpr Wait kUnknown{kNever, Stall::kGlobalMemory};

const Counter kConflicts{"shared.conflicts", "passes",
                         "Passes over the banks beyond one for each word that a lane moves",
                         "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"};

bool reaches_memory_unit(Unit unit) { return unit >= Unit::kLoad && unit <= Unit::kAtomic; }

Wait stall_after(const Step& step, Cycle issue) {
  return {issue + Cycles{step.stall},
          step.pipe == Pipe::kBranch ? Stall::kBranch : Stall::kDependency};
}

Kind kind_of(Unit unit, const TimedOp& op) {
  switch (unit) {
    case Unit::kLoadPastL1:
    case Unit::kCopyPastL1:
      return Kind::kLoadPastL1;
    case Unit::kStore:
      return Kind::kStore;
    case Unit::kAtomic:
      return op.result_count == 0 ? Kind::kReduce : Kind::kAtomic;
    default:
      return Kind::kLoad;
  }
}

}  // namespace

void Sm::issue_cycle() {
  WarpState* first = warps_.data();
  for (SubCore& sub_core : sub_cores_) {
    if (sub_core.next() == now_) {
      if (const std::optional<SubCore::Choice> choice = sub_core.choose(now_)) {
        issue(first[choice->slot], sub_core, choice->pipe_was_busy);
      }
    }
    first += slots_per_sub_core_;
  }
}

void Sm::issue(WarpState& warp, SubCore& sub_core, Cycles pipe_was_busy) {
  const Step& step = *warp.step;
  Tally& tally = tallies_[warp.grid];
  const auto charge = [&tally](Stall stall, Cycles cycles) {
    tally.stalls[static_cast<std::size_t>(stall)] += cycles.count;
  };
  charge(warp.ready.reason(), warp.ready.until() - warp.idle_since);
  charge(step.pipe == Pipe::kMemory ? Stall::kMemoryQueue : Stall::kPipeBusy, pipe_was_busy);
  charge(Stall::kNotSelected, now_ - warp.ready.until() - pipe_was_busy);
  if (tally.is_watched) note_stalls(warp, pipe_was_busy);
  const Cycle idle_since = std::exchange(warp.idle_since, now_);
  if (step.is_last && (step.pipe == Pipe::kMemory || warp.is_unexecuted) &&
      !can_complete(warp, step))
    return;

  if (tally.is_watched) note_issue(warp, idle_since);
  warp.idle_since = now_ + kOneCycle;
  ++tally.issued;
  tally.pipe_cycles[static_cast<std::size_t>(step.pipe)] += step.interval;
  sub_core.occupy(step.pipe, now_, now_ + Cycles{step.interval});
  if (&step == warp.op->steps) warp.first_step = now_;
  if (step.is_last) {
    tally.lanes += (&step - warp.op->steps + 1) * std::popcount(warp.record->lanes);
    fetch(warp, finish_op(warp, step));
  } else {
    warp.ready = stall_after(step, now_);
    sub_core.wake(warp.slot, (++warp.step)->pipe, warp.ready.until(), now_);
  }
}

// Runs an ordered micro-op, now that its cycle has come. If the warp cannot issue after all, it is
// put to sleep.
bool Sm::can_complete(WarpState& warp, const Step& step) {
  const bool may_send = reaches_memory_unit(step.unit) &&
                        (warp.is_unexecuted ? warp.op->may_be_global : warp.record->lines != 0);
  if (may_send && !std::exchange(warp.has_priority, false) &&
      (memory_.is_congested() || !congested_.empty())) {
    warp.asleep = Asleep::kCongestion;
    congested_.push_back(warp.index);
    return false;
  }
  if (step.unit == Unit::kFence && warp.writes_under_way != 0) {
    sleep(warp, Asleep::kWrites, {now_, Stall::kFence});
    return false;
  }
  if (std::exchange(warp.is_unexecuted, false)) {
    execute(warp, true);
    if (warp.record == warp.records_end) {
      sleep(warp, Asleep::kWindow, {now_, Stall::kFence});
      warp.stop = Stop::kPaused;
      admit_congested();
      return false;
    }
  }
  if (step.unit == Unit::kAwait && warp.record->lanes != 0 &&
      work_of(warp, warp.op->queue).end_of_groups_but(warp.record->passes) == kNever) {
    sleep(warp, Asleep::kLoad, {now_, Stall::kGlobalMemory});
    return false;
  }
  return true;
}

// Makes the results ready, and returns when the warp can issue again.
Wait Sm::finish_op(WarpState& warp, const Step& step) {
  const TimedOp& op = *warp.op;
  const exec::Record& record = *warp.record++;
  Wait next = stall_after(step, now_);
  Wait results{std::max(now_ + Cycles{step.latency}, warp.first_step + Cycles{op.chain}),
               Stall::kDependency};
  if (step.unit >= Unit::kConstant) {
    if (step.unit == Unit::kBranch) {
      const bool is_taken = record.lanes != 0;
      next = {now_ + (is_taken ? taken_branch_latency_ : branch_latency_), Stall::kBranch};
      // If the lanes part, one more group of them will issue the join.
      next = next + Cycles{record.passes * step.latency};
      tallies_[warp.grid].issued += record.passes;
    } else if (step.unit == Unit::kSleep) {
      next = {now_ + kOneCycle + std::exchange(warp.trace.sleep, {}), Stall::kSleep};
    } else if (step.unit == Unit::kBarrier) {
      const Cycle counted =
          barrier_port_.reserve(std::max(now_, warp.last_access), barrier_interval_);
      warp.ready = next;
      release_barrier(*warp.block, counted + barrier_latency_);
      next = warp.ready;
    } else if (step.unit == Unit::kFence) {
      next = {std::max(now_, warp.last_access) + fence_latency_, Stall::kFence};
    } else if (step.unit >= Unit::kMbarrier) {
      if (step.unit == Unit::kMbarrier) results = access_memory(warp, step, record);
      next = issue_background(warp, step, record);
    } else {
      results = access_memory(warp, step, record);
    }
  }
  for (u32 i = 1; i <= op.result_count; ++i) warp.scoreboard[op.registers[i]] = results;
  return next;
}

// Returns when the results are ready.
Wait Sm::access_memory(WarpState& warp, const Step& step, const exec::Record& record) {
  const Cycles latency{step.latency};
  if (step.unit == Unit::kConstant) {
    const Cycles replays = Cycles{step.interval} * std::max<s32>(record.passes - 1, 0);
    sub_cores_[warp.sub_core].occupy(step.pipe, now_, now_ + Cycles{step.interval} + replays);
    return {now_ + latency + replays, Stall::kSharedMemory};
  }
  if (step.unit == Unit::kSpecialRegister) return {now_ + latency, Stall::kSharedMemory};

  MemoryQueue& queue = memory_queues_[warp.sub_core];
  const Cycle sent = queue.port.reserve(now_, memory_interval_);
  MemoryUnit::Outcome outcome;
  // An instruction that no lane takes part in still makes its pass.
  if (step.unit == Unit::kShuffle || record.lanes == 0) {
    const Cycle start = std::max(sent, memory_.pass(now_));
    outcome = {start, start + latency};
    admit_congested();
  } else {
    const Kind kind = kind_of(step.unit, *warp.op);
    const std::span lines(std::exchange(warp.line, warp.line + record.lines), record.lines);
    const bool is_copy = step.unit == Unit::kCopy || step.unit == Unit::kCopyPastL1;
    const u32 name =
        is_copy ? kCopyToken + work_of(warp, exec::Queue::kCopies).started() : record.op;
    outcome =
        memory_.access(now_, {kind, record.passes, lines, {warp.index, name}, warp.grid, sent},
                       tallies_[warp.grid].counts);
    if (record.passes > 1 && lines.empty()) {
      const u32 least = exec::least_passes(warp.block->block.grid().kernel(), record.op);
      tallies_[warp.grid].counts[kConflicts] += std::max<u32>(record.passes, least) - least;
    }
    if (record.is_remote != 0 && outcome.ready != kNever)
      outcome.ready = memory_.cross_cluster(outcome.ready, record.passes);
    if (outcome.ready != kNever) outcome.ready = outcome.ready + Cycles{warp.op->texture_latency};
    if (is_copy) work_of(warp, exec::Queue::kCopies).add(outcome.ready);
    if (!lines.empty() && (kind == Kind::kStore || kind == Kind::kReduce)) {
      warp.writes_under_way += record.lines;
      warp.last_write = outcome.start;
    }
    admit_congested();
  }
  warp.last_access = outcome.start;
  queue.leaves[queue.oldest] = outcome.start;
  if (++queue.oldest == queue.leaves.size()) queue.oldest = 0;
  sub_cores_[warp.sub_core].occupy(Pipe::kMemory, now_, queue.leaves[queue.oldest]);

  if (outcome.ready == kNever) ++warp.loads_under_way;
  return {outcome.ready, record.lines == 0 ? Stall::kSharedMemory : Stall::kGlobalMemory};
}

// Finds the warp's next instruction, and tells its sub-core when that can issue.
void Sm::fetch(WarpState& warp, Wait earliest) {
  for (;;) {
    if (warp.record == warp.records_end && !warp.is_unexecuted && !refill(warp, earliest)) return;
    const TimedOp& op = warp.ops[warp.is_unexecuted ? warp.next_op : warp.record->op];
    Wait operands = warp.scoreboard[op.registers[0]] + guard_latency_;
    for (u32 i = 1; i < op.register_count; ++i)
      operands = operands.or_later(warp.scoreboard[op.registers[i]]);
    if (operands >= kUnknown || (op.changes_frame && warp.loads_under_way != 0)) {
      return sleep(warp, Asleep::kLoad, earliest);
    }
    if (op.steps != nullptr) {
      warp.op = &op;
      warp.step = op.steps;
      warp.ready = earliest.or_later(operands).or_later(warp.code->wait_for(op.code_line, now_));
      warm(warp.record + kRecordsAhead);
      if (!warp.is_unexecuted && warp.record->lines != 0)
        memory_.warm_sets({warp.line, warp.record->lines});
      return sub_cores_[warp.sub_core].wake(warp.slot, op.steps->pipe, warp.ready.until(), now_);
    }
    // A free micro-op hands its operands' time on to its results.
    for (u32 i = 1; i <= op.result_count; ++i) warp.scoreboard[op.registers[i]] = operands;
    ++warp.record;
  }
}

// The records have run out. Returns false if the warp has no next instruction for now.
bool Sm::refill(WarpState& warp, Wait earliest) {
  while (warp.stop == Stop::kPaused && warp.record == warp.records_end) execute(warp, false);
  if (warp.record != warp.records_end) return true;
  switch (warp.stop) {
    case Stop::kOrdered:
      return warp.is_unexecuted = true;
    case Stop::kWindow:
      warp.stop = Stop::kPaused;
      sleep(warp, Asleep::kWindow, {earliest.until(), Stall::kGlobalMemory});
      break;
    case Stop::kBlocked:
      sleep(warp, Asleep::kBarrier, earliest);
      limit_wait(warp);
      break;
    default:
      // The others at a barrier no longer wait for this one.
      release_barrier(*warp.block, now_ + barrier_latency_);
      warp.loads_under_way == 0 ? retire(warp) : sleep(warp, Asleep::kLoad, earliest);
  }
  return false;
}

void Sm::sleep(WarpState& warp, Asleep until, Wait earliest) {
  warp.asleep = until;
  warp.ready = earliest;
  if (until == Asleep::kWindow) awaiting_window_.push_back(warp.index);
}

void Sm::resume(WarpState& warp) {
  const Stall reason = warp.asleep == Asleep::kLoad ? Stall::kGlobalMemory : warp.ready.reason();
  warp.asleep = Asleep::kNo;
  fetch(warp, warp.ready.or_later({now_ + kOneCycle, reason}));
}

}  // namespace warpsim::timing
