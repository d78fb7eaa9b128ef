// The life of a warp's instruction: it is fetched, waits for its operands, issues, and makes its
// results ready. This is the model's innermost loop.
#include "config/gpu.h"
#include "timing/sm/sm.h"

namespace warpsim::timing {
namespace {

constexpr std::size_t kRecordsAhead = 6;  // about a line of the host's cache

struct Due {
  Cycle now;
  u32 sub_cores;  // a bit for each
};

template <std::size_t kCount>
Due first_due(std::span<SubCore, kCount> sub_cores) {
  Due due{sub_cores[0].next(), 0};
  for (const SubCore& sub_core : sub_cores)
    due.now = {std::min(due.now.number, sub_core.next().number)};
  for (std::size_t i = sub_cores.size(); i-- > 0;)
    due.sub_cores += due.sub_cores + (sub_cores[i].next() == due.now ? 1 : 0);
  return due;
}

}  // namespace

Sm::IssueLoop Sm::issue_loop_for(exec::Simd simd) {
  return exec::Backends<run_stretch>::kWithoutAvx512[static_cast<std::size_t>(simd)];
}

void Sm::run_stretch(Sm& sm) {
  constexpr std::size_t kUsualSubCores = 4;
  const std::span sub_cores(sm.sub_cores_);
  const auto first_interruption = [&] {
    return std::min({sm.response_->at, sm.stretch_end_, sm.next_alarm()});
  };
  for (Cycle limit = first_interruption();;) {
    const auto [now, due] = sub_cores.size() == kUsualSubCores
                                ? first_due(sub_cores.first<kUsualSubCores>())
                                : first_due(sub_cores);
    if (now >= limit) {
      if (limit >= sm.stretch_end_) return;
      sm.interrupt(limit);
      limit = first_interruption();
      continue;
    }
    sm.site_.now = now;
    // All choose before any issues, which also lets the host work on their choices at once.
    std::array<WarpSlot*, gpu::kMostSubCores> chosen;
    WarpSlot** end = chosen.data();
    for (const u32 index : exec::SetBits(due)) {
      if (const u32 slot = sub_cores[index].choose(now); slot != kNoWarp) [[likely]]
        *end++ = &sm.warps_[slot * sub_cores.size() + index];
    }
    for (WarpSlot* const warp : std::span(chosen.data(), end)) {
      if (!sm.issue(*warp, sub_cores[warp->sub_core], now)) limit = first_interruption();
    }
  }
}

// Returns false if it may have set an alarm or shortened the stretch.
bool Sm::issue(WarpSlot& warp, SubCore& sub_core, Cycle now) {
  const Step& step = *warp.step;
  const TimedOp& op = *warp.op;
  const Cycle idle_since =
      counters_.count_stalls(warp, step, now, sub_core.pipe_was_busy(warp.slot));
  const bool is_usual = step.way != Step::Way::kToUnit;
  if (!is_usual && !can_complete(warp, step)) {
    sub_core.occupy(step.pipe, now, now);
    return false;
  }
  counters_.count_issue(warp, step, idle_since);
  warp.idle_since = now + kOneCycle;
  sub_core.occupy(step.pipe, now, now + Cycles{step.interval});
  const Cycle operands_read = sub_core.registers.read(now, warp.slot, step);
  bool is_quiet = is_usual;
  if (step.way == Step::Way::kWithinOp) {
    if (&step == op.steps) warp.chain_end = now + Cycles{op.chain};
    if (step.unit == exec::Unit::kSpecialRegister) lsu_.take_passes(now, 1);
    warp.ready = step.stall_after(now);
    sub_core.wake(warp.slot, (++warp.step)->pipe, warp.ready.until());
  } else {
    IssueCounters::count_completion(warp, step);
    Wait next = step.stall_after(now);
    if (op.work != 0 && step.way == Step::Way::kArithmetic) [[unlikely]]
      note_product(warp, now);
    if (step.way == Step::Way::kArithmetic) {
      ++warp.buffer.record;
      warp.scoreboard.set_results(op.dependences, warp.take_results(step, now));
    } else if (step.way == Step::Way::kBranch) {
      warp.chain_end = {};
      next = take_branch(warp, step, *warp.buffer.record++);
    } else {
      next = finish_op(warp, step);
    }
    is_quiet &= fetch(warp, sub_core, next);
  }
  if (operands_read > now + kOneCycle) sub_core.hold_arithmetic(now, operands_read);
  return is_quiet;
}

// Returns when the warp can issue again.
Wait Sm::take_branch(const WarpSlot& warp, const Step& step, const exec::Record& record) const {
  const Wait next{now() + (record.lanes != 0 ? taken_branch_latency_ : branch_latency_),
                  Stall::kBranch};
  if (record.diverges == 0) return next;
  // One more group of lanes will issue the instruction at which they join again.
  IssueCounters::count_extra_issue(warp);
  return next + Cycles{step.latency} + further_split_latency_ * record.further_splits();
}

// Finds the warp's next instruction, and tells its sub-core when that can issue. Returns whether it
// was the usual case, which is done here.
bool Sm::fetch(WarpSlot& warp, SubCore& sub_core, Wait earliest) {
  for (InstructionBuffer& buffer = warp.buffer; !buffer.is_empty(); ++buffer.record) {
    const TimedOp& op = warp.ops[buffer.record->op];
    const Wait operands = warp.scoreboard.operands_of(op.dependences, guard_latency_);
    if (!op.is_usual || operands >= Scoreboard::kUnknown) break;
    if (op.steps != nullptr) [[likely]] {
      const Wait code = warp.code[op.code_line];
      if (code == InstructionCache::kUnasked) break;
      offer(warp, sub_core, op, earliest.or_later(operands).or_later(code));
      return true;
    }
    warp.scoreboard.set_results(op.dependences, operands);
  }
  fetch_any(warp, earliest);
  return false;
}

// The same for any case: it also lets `exec` run on, and puts the warp to sleep.
void Sm::fetch_any(WarpSlot& warp, Wait earliest) {
  InstructionBuffer& buffer = warp.buffer;
  for (;;) {
    if (buffer.is_empty() && !warp.is_unexecuted && !refill(warp, earliest)) return;
    const TimedOp& op = warp.ops[warp.is_unexecuted ? warp.next_op : buffer.record->op];
    if (op.parameter_line != 0) [[unlikely]]
      earliest = earliest.or_later(read_parameters(warp, op.parameter_line, earliest.until()));
    const Wait operands = warp.scoreboard.operands_of(op.dependences, guard_latency_);
    if (operands >= Scoreboard::kUnknown || (op.changes_frame && warp.loads_under_way != 0))
      return sleep(warp, Sleep::kLoad, earliest);
    if (op.steps != nullptr) {
      if (!buffer.is_empty()) lsu_.l1.host_prefetch_sets({buffer.line, buffer.record->lines});
      Wait code = warp.code[op.code_line];
      if (code == InstructionCache::kUnasked)
        code = fetched_[warp.grid]->code.demand(op.code_line, now());
      return offer(warp, sub_cores_[warp.sub_core], op, earliest.or_later(operands).or_later(code));
    }
    // A micro-op that stands for no machine instruction hands its operands' time to its results.
    warp.scoreboard.set_results(op.dependences, operands);
    if (buffer.record->lines != 0) [[unlikely]]
      earliest = earliest.or_later(read_constants(warp, *buffer.record, earliest.until()));
    ++buffer.record;
  }
}

[[gnu::always_inline]] inline void Sm::offer(WarpSlot& warp, SubCore& sub_core, const TimedOp& op,
                                             Wait ready) {
  warp.op = &op;
  warp.step = op.steps;
  warp.ready = ready;
  host_prefetch(warp.buffer.record + kRecordsAhead);
  sub_core.wake(warp.slot, op.steps->pipe, ready.until());
}

void Sm::resume(WarpSlot& warp) {
  const Stall reason = warp.sleep == Sleep::kLoad ? Stall::kGlobalMemory : warp.ready.reason();
  warp.sleep = Sleep::kAwake;
  fetch_any(warp, warp.ready.or_later({now() + kOneCycle, reason}));
}

}  // namespace warpsim::timing
