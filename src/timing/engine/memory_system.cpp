#include "timing/engine/memory_system.h"

#include "config/gpu.h"
#include "exec/occupancy.h"
#include "links/fabric.h"

namespace warpsim::timing {

MemorySystem::MemorySystem(const config::Config& config, const std::vector<Terminal>& sms,
                           Workers& workers, const Outside& outside)
    : map_(config),
      capacity_(config[gpu::kL2Size].count),
      workers_(workers),
      first_sms_(exec::first_sms_of_groups(config)),
      crossbar_(config, map_),
      fabric_(outside.attachment.fabric),
      far_(config, outside.attachment, outside.pages, outside.frequency) {
  for (const auto [outbox, inbox] : sms) {
    outboxes_.push_back(outbox);
    inboxes_.push_back(inbox);
  }
  while (gpcs_.size() < crossbar_.gpcs()) {
    gpcs_.push_back(std::make_unique<Gpc>(config, gpcs_.size(), crossbar_, outside.attachment));
    gpc_sites.push_back(&gpcs_.back()->site);
  }
  while (shards_.size() < map_.shards) {
    shards_.push_back(std::make_unique<MemoryShard>(config, map_, crossbar_, shards_.size()));
    std::ranges::copy(shards_.back()->slice_sites(), std::back_inserter(slice_sites));
    std::ranges::copy(shards_.back()->channel_sites(), std::back_inserter(channel_sites));
  }
  find_round_trip();
}

void MemorySystem::find_round_trip() {
  round_trip_ = crossbar_.latency() + shards_[0]->hit_latency() + crossbar_.return_latency();
}

std::vector<Inspector::Queue> MemorySystem::queues() const {
  u64 misses = 0;
  u64 reads = 0;
  u64 writes = 0;
  for (const auto& shard : shards_) shard->count_waiting(misses, reads, writes);
  return {{"L2's misses", misses},
          {"reads that wait for DRAM", reads},
          {"writes that wait for DRAM", writes}};
}

void MemorySystem::set_clocks(const gpu::Clocks& clocks) {
  crossbar_.set_clocks(clocks);
  for (const auto& gpc : gpcs_) gpc->set_clocks(clocks);
  for (const auto& shard : shards_) shard->set_clocks(clocks);
  find_round_trip();
}

Cycle MemorySystem::next_event() const {
  Cycle next = far_.next_event();
  for (const auto& gpc : gpcs_) next = std::min(next, gpc->next_event());
  for (const auto& shard : shards_)
    next = std::min({next, shard->next_event(), shard->first_response});
  return next;
}

void MemorySystem::deliver(Cycle start) {
  far_.drain(start + round_trip_, [&](const FarAccesses::Outcome& outcome) {
    gpcs_[crossbar_.attachment_of(outcome.request.sender).gpc]->take_back(
        start, std::max(outcome.at, start), outcome.request, outcome.is_answered);
  });
  busy_.clear();
  for (u32 index = 0; index < shards_.size(); ++index) {
    if (std::exchange(shards_[index]->first_response, kNever) != kNever) busy_.push_back(index);
  }
  delivering_ = workers_.for_each(gpcs_.size(), delivering_, [&](u32 gpc, u32) {
    for (const u32 shard : busy_) host_prefetch(crossbar_.responses(shard, gpc).data());
    for (const u32 shard : busy_) {
      AppendList<Response>& responses = crossbar_.responses(shard, gpc);
      gpcs_[gpc]->take_responses(start, responses);
      responses.clear();
    }
    gpcs_[gpc]->deliver(start + round_trip_, inboxes_);
  });
}

void MemorySystem::send(Cycle start, std::span<const u32> senders, const ExtraTasks& extra) {
  sending_ = workers_.for_each(gpcs_.size() + extra.count, sending_, [&](u32 gpc, u32) {
    if (gpc >= gpcs_.size()) return extra.work(gpc - gpcs_.size());
    for (auto sm = std::ranges::lower_bound(senders, first_sms_[gpc]);
         sm != senders.end() && *sm < first_sms_[gpc + 1]; ++sm) {
      gpcs_[gpc]->take_requests(start, *outboxes_[*sm]);
      outboxes_[*sm]->clear();
    }
    gpcs_[gpc]->send(start + round_trip_);
  });
  pass_on_far_requests(start + round_trip_);
}

void MemorySystem::pass_on_far_requests(Cycle end) {
  far_requests_.clear();
  for (const auto& gpc : gpcs_) {
    if (gpc->far_requests.empty()) continue;
    std::ranges::copy(gpc->far_requests, std::back_inserter(far_requests_));
    gpc->far_requests.clear();
  }
  if (far_requests_.empty()) return;
  std::ranges::stable_sort(far_requests_, {}, &TimedRequest::at);
  far_.take(far_requests_, end, mean_round_trip());
}

void MemorySystem::restart_tlbs() {
  for (const auto& gpc : gpcs_) gpc->tlbs.restart(fabric_ == nullptr ? 0 : fabric_->homes.bytes());
}

void MemorySystem::serve(Cycle start, const ExtraTasks& extra) {
  const Cycle end = start + round_trip_;
  busy_.clear();
  for (u32 shard = 0; shard < shards_.size(); ++shard) {
    bool has_work = shards_[shard]->next_event() < end;
    for (u32 gpc = 0; gpc < gpcs_.size() && !has_work; ++gpc)
      has_work = !crossbar_.requests(gpc, shard).empty();
    if (has_work) busy_.push_back(shard);
  }
  serving_ = workers_.for_each(extra.count + busy_.size(), serving_, [&](u32 task, u32) {
    task < extra.count ? extra.work(task) : shards_[busy_[task - extra.count]]->advance(start, end);
  });
}

void MemorySystem::open_account(GridSlot grid) {
  for (const auto& gpc : gpcs_) gpc->account(grid) = {};
}

Cycle MemorySystem::last_answer(GridSlot grid) const {
  Cycle last;
  for (const auto& gpc : gpcs_) {
    const Gpc::Account& account = gpc->account(grid);
    last = std::max(last, account.unanswered == 0 ? account.last_answer : kNever);
  }
  return last;
}

void MemorySystem::flush(Cycle start) {
  for (const auto& shard : shards_) shard->flush(start);
}

void MemorySystem::set_aside(const exec::Persistence& persistence) {
  for (const auto& shard : shards_) shard->set_aside(persistence);
}

void MemorySystem::preload(u64 physical, u64 bytes) {
  const u64 end = physical + bytes;
  for (u64 line = divide_up(end - std::min(bytes, capacity_), exec::kLineBytes);
       line < end / exec::kLineBytes; ++line)
    warm(line, {});
}

void MemorySystem::warm(u64 line, Warmth warmth) {
  const auto [shard, own_line] = map_.shard_of(line);
  shards_[shard]->warm(line, own_line, warmth);
}

}  // namespace warpsim::timing
