#include "exec/warp/warp.h"

#include <algorithm>
#include <cfenv>

#include <utility>

#include "exec/block.h"
#include "exec/functional/causal_clock.h"
#include "exec/warp/straight_run.h"

namespace warpsim::exec {
namespace {

// A loop gives way after 8 polls, 1024 other ordered micro-ops, or a million turns.
constexpr u32 kPatience = 1 << 20;
constexpr u32 kPollWeight = kPatience / 8;
constexpr u32 kOrderedWeight = kPatience / 1024;

// Warps may start on one host thread and end on another, where their registers would pile up.
constexpr std::size_t kMostSpares = 8192;

void run_ordered(Context& context, const MicroOp& op, LaneMask mask) {
  if (context.causal_clock != nullptr) return context.causal_clock->run(context, op, mask);
  op.handler(context, op, mask);
}

void run_rounded(Context& context, const MicroOp& op, LaneMask mask) {
  static constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(kModes[static_cast<std::size_t>(op.rounding)]);
  op.handler(context, op, mask);
  std::fesetround(FE_TONEAREST);
}

void tell_before(Context& context, const MicroOp& op, LaneMask mask) {
  if (context.observer != nullptr) context.observer->on_execute(context, op, mask);
}

template <bool kTraced, bool kObserved>
bool keeps_in_step(const Context& context) {
  return kTraced && kObserved && context.observer != nullptr && context.observer->keeps_in_step;
}

void tell_after(Context& context, const MicroOp& op, LaneMask mask) {
  if (context.toggles != nullptr && context.request <= Request::kPause)
    context.toggles->note(context, op, mask);
}

}  // namespace

void Warp::start(Block& block, u32 index, LaneMask lanes) {
  block_ = &block;
  index_ = index;
  slot = index;
  groups_.reset(lanes);
  executed_ = {};
  impatience_ = 0;
  last_looping_ = 0;
  holding.renew();
  update_generation = 0;
  awaited_registers.clear();
  slept = {};
  has_timed_out = false;
  futile_waits = cluster_arrivals = warpgroup_commits = 0;
  dynamic_stack.reset();
  watch.reset();
  runtime_calls.clear();
  registers_ = {};  // A fault may have left them.
  local_bytes_ = 0;
  local_memory.clear();
}

void Warp::count(const MicroOp& op, LaneMask active, LaneMask mask, s64 times) {
  executed_.add(times * op.ptx_count, active);
  if (mask != 0) executed_.add(times * op.ptx_count_if_active, mask);
}

void Warp::note_poll() { impatience_ = std::min(kPatience, impatience_ + kPollWeight); }

std::array<std::byte*, kWidthCount + 1> Warp::banks_of(const Frame* frame) {
  const RegisterCounts first = frame == nullptr ? RegisterCounts{} : frame->first_register;
  return {registers_.at(0, first[0]), registers_.at(1, first[1]), registers_.at(2, first[2]),
          block_->grid().constants()};
}

[[gnu::always_inline]] inline void Warp::bind_frame(Context& context) {
  const Frame* frame = groups_.running().frame.get();
  context.banks = frame == nullptr ? banks_of(nullptr) : banks_of(frame);
  context.stack_base = frame == nullptr ? 0 : frame->stack_base;
}

// Registers are held only from the first micro-op to the last, so few are in use at a time.
void Warp::take_registers(Context& context) {
  if (!context.spare_registers.empty()) {
    registers_ = std::move(context.spare_registers.back());
    context.spare_registers.pop_back();
  }
  const Function& entry = context.grid->kernel().functions[0];
  registers_.reserve(entry.registers);
  reserve_local(entry.stack_bytes);
}

Stop Warp::run(Context& context, bool at_issue) {
  block_->bind(context);
  context.warp = this;
  if (!registers_.is_allocated()) [[unlikely]]
    take_registers(context);
  bind_frame(context);

  const bool is_traced = context.trace != nullptr;
  if (is_traced && update_generation != context.log->generation()) awaited_registers.clear();
  Stop stop = Stop::kNone;
  if ((context.observer == nullptr || context.observer->skips_instructions) &&
      context.toggles == nullptr) {
    stop = is_traced ? interpret<true, false>(context, at_issue)
                     : interpret<false, false>(context, at_issue);
  } else {
    stop = is_traced ? interpret<true, true>(context, at_issue)
                     : interpret<false, true>(context, at_issue);
  }
  if (stop == Stop::kFinished) {
    RegisterFile spare = std::exchange(registers_, {});
    if (context.spare_registers.size() < kMostSpares)
      context.spare_registers.push_back(std::move(spare));
    block_->retire(*this, *context.completions);
  }
  return stop;
}

// Calls and exits move the registers, and the lanes that meet may bring other micro-ops' operands.
bool Warp::needs_awaited(const Context& context, const MicroOp& op) const {
  if (op.flow == Flow::kCall || op.flow == Flow::kIndirectCall || op.flow == Flow::kReturn ||
      op.flow == Flow::kExit || op.flow == Flow::kCollective || op.flow == Flow::kAligned)
    return true;
  return std::ranges::any_of(
      std::span(op.operands, op.result_count + op.source_count), [&](Operand operand) {
        return std::ranges::count(awaited_registers, context.lanes<void>(operand)) != 0;
      });
}

// Runs the micro-ops from `first` on that only lead to the next, as far as it may. Returns the one
// at which it has stopped.
template <bool kTraced, bool kObserved>
u32 Warp::advance(Context& context, const MicroOp* ops, u32 first, LaneMask active) {
  const MicroOp* op = ops + first;
  const MicroOp* end = ops + op->run_end;
  if (groups_.rejoin() >= first) end = ops + std::min(groups_.rejoin(), op->run_end);
  if (kTraced && !awaited_registers.empty())
    end = std::find_if(op, end, [&](const MicroOp& each) { return needs_awaited(context, each); });
  if (op == end) return first;
  if (keeps_in_step<kTraced, kObserved>(context)) end = op + 1;
  do {
    const MicroOp& one = *op;
    const LaneMask mask = kObserved ? context.enabled_lanes(one, active) : 0;
    if constexpr (kObserved) tell_before(context, one, mask);
    op = run_straight<kTraced>(context, op, kObserved ? op + 1 : end, active, executed_);
    if constexpr (kObserved) tell_after(context, one, mask);
  } while (kObserved && op != end && context.request == Request::kNone);
  executed_.add(op->ptx_count_before - ops[first].ptx_count_before, active);
  // A micro-op that makes a request is counted when that is settled.
  if (context.request != Request::kNone && op->ptx_count_if_active != 0)
    executed_.add(-s64{op->ptx_count_if_active}, context.enabled_lanes(*op, active));
  return op->index;
}

template <bool kTraced, bool kObserved>
Stop Warp::interpret(Context& context, bool at_issue) {
  const Kernel& kernel = context.grid->kernel();
  const MicroOp* const ops = kernel.ops.data();
  const bool has_calls = kernel.functions.size() > 1;
  const bool is_in_step = keeps_in_step<kTraced, kObserved>(context);
  LaneGroup& group = groups_.running();
  for (;; at_issue = false) {
    if (group.state == LaneGroup::State::kWaiting) return Stop::kBlocked;
    const LaneMask active = group.lanes;
    const u32 at = group.op = advance<kTraced, kObserved>(context, ops, group.op, active);

    const MicroOp& op = ops[at];
    Stop stop = Stop::kNone;
    if (context.request != Request::kNone) {
      ++group.op;
    } else if (at != groups_.rejoin() && (!is_in_step || context.trace->records.empty())) {
      if (kTraced && !awaited_registers.empty() && needs_awaited(context, op)) return Stop::kWindow;
      if (kTraced && is_ordered(op.flow) && !at_issue) return Stop::kOrdered;
      const LaneMask mask = context.enabled_lanes(op, active);
      if constexpr (kTraced) context.trace->records.append() = {at, mask};
      if constexpr (kObserved) tell_before(context, op, mask);
      stop = step(context, op, mask);
      // Lanes that wait for others have no results yet.
      if constexpr (kObserved)
        tell_after(context, op, group.state == LaneGroup::State::kWaiting ? 0 : mask);
      if (context.request == Request::kNone) count(op, active, mask);
    }

    if (context.request == Request::kHold) {
      context.request = Request::kNone;
      if constexpr (kTraced) context.trace->records.pop_back();
      group.op = at;
      return kTraced ? Stop::kOrdered : Stop::kHeld;
    }
    if constexpr (kTraced) {
      const Request request = std::exchange(context.request, Request::kNone);
      if (request == Request::kRetryAfterWindow) {
        context.trace->records.pop_back();
        group.op = at;
        return Stop::kWindow;
      }
      if (request != Request::kNone) {
        count(op, active, active);
        stop = request == Request::kPause ? Stop::kPaused : Stop::kWindow;
      } else if (stop == Stop::kNone &&
                 context.trace->records.size() >= (is_in_step ? 1 : Trace::kEnoughRecords)) {
        stop = Stop::kPaused;
      }
    }
    groups_.choose();
    if (stop != Stop::kNone) return stop;
    if (has_calls) bind_frame(context);
  }
}

[[gnu::always_inline]] inline Stop Warp::step(Context& context, const MicroOp& op, LaneMask mask) {
  LaneGroup& group = groups_.running();
  ++group.op;
  if (mask == 0) return Stop::kNone;
  if (watch) [[unlikely]] {
    if (is_ordered(op.flow)) watch->on_ordered(context, op, mask);
    if (op.flow == Flow::kBranch && op.immediate < group.op) watch->on_turn(context, op);
  }
  switch (op.flow) {
    case Flow::kBranch:
      if (mask != group.lanes && context.trace != nullptr) {
        const bool is_further = groups_.would_be_third(std::max<u32>(op.immediate, group.op));
        context.trace->records.back().diverge(is_further ? 1 : 0);
      }
      return branch(context, op.immediate, mask);
    case Flow::kExit:
      groups_.retire(mask);
      if (groups_.live() == 0) return Stop::kFinished;
      // In the PTX, these lanes would have waited for the others at a common `ret`.
      executed_.by_warps -= op.ptx_count_if_active;
      break;
    case Flow::kBarrier:
      holding.renew();
      return meet(context, op, mask) ? stop_if_held(op, mask) : Stop::kNone;
    case Flow::kCollective:
    case Flow::kAligned:
      meet(context, op, mask);
      break;
    case Flow::kRounded:
      run_rounded(context, op, mask);
      break;
    case Flow::kAwait:
      if (!holding.holds_at_wait(op.index)) break;
      return context.trace == nullptr ? Stop::kAhead : Stop::kPaused;
    case Flow::kSignal:
      run_ordered(context, op, mask);
      groups_.release(LaneGroup::State::kYielded);
      break;
    case Flow::kNext:
    case Flow::kOrdered:
    case Flow::kPoll:
      run_ordered(context, op, mask);
      impatience_ = std::min(kPatience,
                             impatience_ + (op.flow == Flow::kPoll ? kPollWeight : kOrderedWeight));
      return block_->is_suspended(*this) ? stop_if_held(op, mask) : Stop::kNone;
    case Flow::kTableBranch:
      branch_by_table(context, op, mask);
      break;
    case Flow::kCall:
      call(context, op, op.immediate, mask);
      break;
    case Flow::kIndirectCall:
      call_by_address(context, op, mask);
      break;
    case Flow::kReturn:
      groups_.split(mask, group.frame->return_op, group.frame->caller);
      break;
  }
  return Stop::kNone;
}

inline Stop Warp::stop_if_held(const MicroOp& op, LaneMask mask) {
  if (block_->is_suspended(*this)) {
    --groups_.running().op;
    count(op, groups_.running().lanes, mask, -1);
  }
  return block_->is_blocked(*this) ? Stop::kBlocked : Stop::kNone;
}

inline Stop Warp::branch(const Context& context, u32 target, LaneMask mask) {
  LaneGroup& group = groups_.running();
  if (target >= group.op) {
    if (mask == group.lanes) {
      group.op = target;
    } else {
      groups_.split(mask, target, group.frame);
    }
    return Stop::kNone;
  }
  if (mask != group.lanes) groups_.split(group.lanes & ~mask, group.op, group.frame);
  group.op = target;
  // A loop that lanes are leaving is not stuck.
  if (mask != last_looping_ && (mask & ~last_looping_) == 0) impatience_ = 0;
  last_looping_ = mask;
  if (++impatience_ < kPatience)
    return executed_.by_warps > context.horizon ? Stop::kHeld : Stop::kNone;
  impatience_ = 0;
  if (!groups_.is_converged()) group.state = LaneGroup::State::kYielded;
  return Stop::kPaused;
}

void Warp::branch_by_table(Context& context, const MicroOp& op, LaneMask mask) {
  const std::vector<u32>& table = context.grid->kernel().jump_tables[op.immediate];
  const u32* indices = context.lanes<u32>(op.source());
  const std::size_t parked = groups_.parked().size();
  for (const u32 lane : SetBits(mask)) {
    if (indices[lane] >= table.size()) {
      context.fault(Status::kInvalidProgramCounter, op, lane, "a branch past the end of its table");
    }
    groups_.split(kLaneBit[lane], table[indices[lane]], groups_.running().frame);
  }
  const std::size_t places = groups_.parked().size() + (groups_.running().lanes != 0 ? 1 : 0);
  if (places > parked + 1 && context.trace != nullptr)
    context.trace->records.back().diverge(places - std::max<std::size_t>(parked + 1, 2));
}

void Warp::call(Context& context, const MicroOp& op, u32 function, LaneMask mask) {
  const LaneGroup& group = groups_.running();
  const std::vector<Function>& functions = context.grid->kernel().functions;
  const Function& callee = functions[function];
  Frame frame = group.frame ? *group.frame : Frame{};
  const Function& caller = functions[frame.function];
  frame.caller = group.frame;
  frame.return_op = group.op;
  frame.function = function;
  frame.stack_base += caller.frame_bytes;
  ++frame.depth;
  RegisterCounts needed;
  for (std::size_t width = 0; width < kWidthCount; ++width) {
    frame.first_register[width] += caller.registers[width];
    needed[width] = frame.first_register[width] + callee.registers[width];
  }

  // Only recursion can overflow: the hardware sizes the stack for all else. Our frames also hold
  // the arguments that it passes in registers, hence the margin.
  constexpr u32 kMargin = 4;
  constexpr u32 kLeastFrame = 8;  // a return address
  const u32 limit = context.grid->launch.stack_limit;
  if (frame.depth >= functions.size() &&
      frame.stack_base / kMargin + frame.depth * kLeastFrame > limit + functions[0].stack_bytes) {
    context.fault(Status::kIllegalAddress, op, std::countr_zero(mask),
                  fmt::format("stack overflow; the limit is {} bytes a thread", limit));
  }
  registers_.reserve(needed);
  reserve_local(frame.stack_base + callee.stack_bytes);
  groups_.split(mask, callee.entry, std::make_shared<const Frame>(std::move(frame)));
}

void Warp::call_by_address(Context& context, const MicroOp& op, LaneMask mask) {
  const std::vector<Function>& functions = context.grid->kernel().functions;
  Lanes<u64> addresses;  // a copy, since a call may move the registers
  std::copy_n(context.lanes<u64>(op.source()), kWarpSize, addresses.begin());
  while (mask != 0) {
    const u32 first = std::countr_zero(mask);
    const auto callee =
        std::find_if(functions.begin() + 1, functions.end(),
                     [&](const Function& f) { return f.address == addresses[first]; });
    if (callee == functions.end()) {
      const u64 module = addresses[first] >> Function::kModuleShift;
      if (Function::is_module_number(module) &&
          module != functions[0].address >> Function::kModuleShift) {
        context.fault(Status::kNotSimulated, op, first,
                      "a call through a pointer to another module's function is not simulated; "
                      "link the two with -rdc=true");
      }
      context.fault(Status::kInvalidProgramCounter, op, first,
                    fmt::format("a call of {:#x}, which is not a function", addresses[first]));
    }
    LaneMask same = 0;
    for (const u32 lane : SetBits(mask))
      same |= addresses[lane] == callee->address ? kLaneBit[lane] : 0;
    call(context, op, callee - functions.begin(), same);
    mask &= ~same;
  }
}

}  // namespace warpsim::exec
