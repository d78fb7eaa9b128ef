#include "timing/sm/async_unit.h"

namespace warpsim::timing {

using exec::Queue;

AsyncUnit::AsyncUnit(SmSite& site, LoadStoreUnit& lsu, BarrierUnit& barriers, Progress progress)
    : tma_(site, lsu),
      barriers_(barriers),
      progress_(std::move(progress)),
      warps_(site.warp_slots) {}

void AsyncUnit::reset(u32 warp) { warps_[warp].reset(); }

BackgroundWork& AsyncUnit::work_of(u32 warp, Queue queue) {
  if (!warps_[warp]) warps_[warp] = std::make_unique<WarpWork>();
  return warps_[warp]->queues[static_cast<std::size_t>(queue)];
}

void AsyncUnit::commit(Cycle now, u32 warp, Queue queue) {
  work_of(warp, queue).commit(now);
  if (queue == Queue::kBulk) work_of(warp, Queue::kBulkReads).commit(now);
}

void AsyncUnit::finish_copy(Cycle now, u32 warp, u32 piece, Cycle at) {
  work_of(warp, Queue::kCopies).finish(piece, at);
  send_due_signals(now, warp);
}

void AsyncUnit::send_after_copies(Cycle now, u32 warp, const exec::Signal& signal) {
  const u32 copies = work_of(warp, Queue::kCopies).started();
  warps_[warp]->signals.emplace_back(copies, signal);
  send_due_signals(now, warp);
}

void AsyncUnit::send_due_signals(Cycle now, u32 warp) {
  BackgroundWork& copies = work_of(warp, Queue::kCopies);
  copies.forget_before(now);
  std::erase_if(warps_[warp]->signals, [&](const auto& waiting) {
    const Cycle end = copies.end_of_first(waiting.first);
    if (end != kNever) barriers_.send_at(now, end, waiting.second);
    return end != kNever;
  });
}

// A bulk copy either signals an mbarrier or belongs to one of its warp's groups. A prefetch does
// neither.
void AsyncUnit::start_bulk_copy(Cycle now, Tma::Job job) {
  if (job.transfer.signals.empty() && job.transfer.kind != exec::Transfer::Kind::kPrefetch) {
    job.piece = work_of(job.warp, Queue::kBulk).add();
    work_of(job.warp, Queue::kBulkReads).add();
  }
  tma_.add(now, std::move(job));
  plan(now);
}

void AsyncUnit::receive(Cycle now, Token token, Cycle at) {
  if (const Tma::Job* job = tma_.receive(token, at)) note_progress(now, *job);
}

void AsyncUnit::advance(Cycle now) {
  while (tma_.next() <= now) {
    const Tma::Job* job = tma_.send(now);
    if (job == nullptr) continue;
    if (job->piece != kNoEntry) work_of(job->warp, Queue::kBulkReads).finish(job->piece, job->end);
    note_progress(now, *job);
  }
  next_ = kNever;
  plan(now);
}

void AsyncUnit::note_progress(Cycle now, const Tma::Job& job) {
  if (job.is_done()) {
    if (job.piece != kNoEntry) work_of(job.warp, Queue::kBulk).finish(job.piece, job.end);
    for (const exec::Signal& signal : job.transfer.signals) barriers_.send_at(now, job.end, signal);
  }
  progress_(job.warp, job.is_done());
}

}  // namespace warpsim::timing
