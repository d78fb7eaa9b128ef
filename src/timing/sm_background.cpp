// What goes on in an SM while its warps do: copies, warpgroup products, and news for barriers.
#include <algorithm>

#include "timing/sm.h"

namespace warpsim::timing {
namespace {

using exec::Queue;
using exec::Unit;

constexpr Cycles kOneCycle{1};

}  // namespace

BackgroundWork& Sm::work_of(WarpState& warp, Queue queue) {
  if (!warp.background) warp.background = std::make_unique<Background>();
  return warp.background->queues[static_cast<std::size_t>(queue)];
}

// For the units from kMbarrier on. Returns when the warp can issue again.
Wait Sm::issue_background(WarpState& warp, const Step& step, const exec::Record& record) {
  const TimedOp& op = *warp.op;
  warp.ready = {now_ + kOneCycle, Stall::kDependency};
  if (record.lanes == 0) return warp.ready;
  if (step.unit == Unit::kWarpgroup) {
    const Ticks duration = warpgroup_interval_ * op.work;
    Port& tensor_core = tensor_cores_[warp.sub_core];
    const Cycle start = tensor_core.reserve(now_, duration);
    const Cycle fed = memory_.pass(now_, record.passes) + Cycles{record.passes};
    tensor_core.hold_until(fed);
    work_of(warp, op.queue).add(tensor_core.free_at() + warpgroup_latency_);
    tallies_[warp.grid].pipe_cycles[static_cast<std::size_t>(Pipe::kTensor)] +=
        (tensor_core.free_at() - start).count;
  } else if (step.unit == Unit::kCommit) {
    work_of(warp, op.queue).commit(now_);
    if (op.queue == Queue::kBulk) work_of(warp, Queue::kBulkReads).commit(now_);
  } else if (step.unit == Unit::kAwait) {
    warp.ready = warp.ready.or_later(
        {work_of(warp, op.queue).end_of_groups_but(record.passes),
         op.queue == Queue::kWarpgroup ? Stall::kDependency : Stall::kGlobalMemory});
  }
  release_barrier(*warp.block, now_ + kOneCycle);
  return warp.ready;
}

// A message goes only one way, and the cluster's barrier has wires of its own.
void Sm::send(const exec::Signal& signal) {
  const bool is_message = signal.kind == exec::Signal::Kind::kMbarrier;
  route(now_ + (is_message ? Cycles{memory_.cluster_latency().count / 2} : barrier_latency_),
        signal);
}

void Sm::route(Cycle at, const exec::Signal& signal) {
  if (signal.target().sm == index_) return post(std::max(at, now_ + kOneCycle), signal);
  signals_out.emplace_back(at, signal);
}

void Sm::post(Cycle at, const exec::Signal& signal) {
  signals_.emplace(at, signal);
  next_alarm_ = std::min(next_alarm_, at);
  next_event_ = std::min(next_event_, at);
}

void Sm::send_after_copies(const exec::Warp& warp, const exec::Signal& signal) {
  WarpState& state = state_of(warp);
  const u32 copies = work_of(state, Queue::kCopies).started();
  state.background->signals.emplace_back(copies, signal);
  send_due_signals(state);
}

void Sm::send_due_signals(WarpState& warp) {
  BackgroundWork& copies = work_of(warp, Queue::kCopies);
  copies.forget_before(now_);
  std::erase_if(warp.background->signals, [&](const auto& waiting) {
    const Cycle end = copies.end_of_first(waiting.first);
    if (end != kNever) route(end, waiting.second);
    return end != kNever;
  });
}

void Sm::finish_copy(WarpState& warp, u32 piece, Cycle at) {
  work_of(warp, Queue::kCopies).finish(piece, at);
  send_due_signals(warp);
}

void Sm::start(const exec::Warp& warp, exec::Transfer transfer) {
  WarpState& state = state_of(warp);
  u32 piece = kNoEntry;
  if (transfer.signals.empty()) {
    piece = work_of(state, Queue::kBulk).add();
    work_of(state, Queue::kBulkReads).add();
  }
  ++state.loads_under_way;
  copy_engine_.add(now_, {std::move(transfer), state.index, state.grid, piece},
                   tallies_[state.grid].counts);
  wake_copy_engine();
}

void Sm::wake_copy_engine() {
  next_alarm_ = std::min(next_alarm_, std::max(copy_engine_.next(), now_ + kOneCycle));
}

// The engine has sent all of this job, and may also have had its last answer.
void Sm::advance_job(const CopyEngine::Job& job) {
  WarpState& warp = warps_[job.warp];
  if (job.is_done()) {
    --warp.loads_under_way;
    if (job.piece != kNoEntry) work_of(warp, Queue::kBulk).finish(job.piece, job.end);
    for (const exec::Signal& signal : job.transfer.signals) route(job.end, signal);
  }
  if (warp.asleep == Asleep::kLoad) resume(warp);
}

void Sm::ring_alarms() {
  while (copy_engine_.next() <= now_) {
    const CopyEngine::Job* job = copy_engine_.send(now_);
    if (job == nullptr) continue;
    if (job->piece != kNoEntry)
      work_of(warps_[job->warp], Queue::kBulkReads).finish(job->piece, job->end);
    advance_job(*job);
  }
  for (; !signals_.empty() && signals_.begin()->first <= now_; signals_.erase(signals_.begin()))
    signals_.begin()->second.deliver();
  if (next_time_out_ <= now_) time_out_waits();
  for (const std::unique_ptr<ResidentBlock>& block : blocks_) release_barrier(*block, now_);
  next_alarm_ = std::min(next_time_out_, signals_.empty() ? kNever : signals_.begin()->first);
  wake_copy_engine();
}

void Sm::time_out_waits() {
  next_time_out_ = kNever;
  for (WarpState& warp : warps_) {
    if (warp.asleep != Asleep::kBarrier) continue;
    if (warp.times_out <= now_) {
      warp.block->block.time_out(1U << warp.warp->index());
    } else {
      next_time_out_ = std::min(next_time_out_, warp.times_out);
    }
  }
}

void Sm::limit_wait(WarpState& warp) {
  const Cycles limit = warp.warp->wait_limit;
  const bool is_limited = warp.block->block.is_suspended(*warp.warp) && limit != Cycles{};
  warp.times_out = is_limited ? now_ + limit : kNever;
  next_time_out_ = std::min(next_time_out_, warp.times_out);
  next_alarm_ = std::min(next_alarm_, next_time_out_);
}

}  // namespace warpsim::timing
