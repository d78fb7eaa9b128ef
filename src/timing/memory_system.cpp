#include "timing/memory_system.h"

#include "config/gpu.h"
#include "exec/occupancy.h"

namespace warpsim::timing {

MemorySystem::MemorySystem(const config::Config& config, const std::vector<Terminal>& sms,
                           Workers& workers)
    : layout_(config), capacity_(config[gpu::kL2Size].count), workers_(workers), group_starts_{0} {
  for (const auto [outbox, inbox] : sms) {
    outboxes_.push_back(outbox);
    inboxes_.push_back(inbox);
  }
  for (const u32 size : exec::sms_by_group(config)) {
    group_starts_.push_back(group_starts_.back() + size);
    links_.emplace_back(config, layout_);
  }
  shards_.reserve(layout_.shards);
  while (shards_.size() < layout_.shards) shards_.emplace_back(config, layout_, shards_.size());
}

Cycle MemorySystem::next_event() const {
  Cycle next = kNever;
  for (const GroupLink& link : links_)
    next = std::min({next, link.next_request(), link.next_answer()});
  for (const MemoryShard& shard : shards_)
    next = std::min({next, shard.next_event(), shard.first_answer});
  return next;
}

void MemorySystem::deliver(Cycle start) {
  busy_.clear();
  for (u32 index = 0; index < shards_.size(); ++index) {
    if (std::exchange(shards_[index].first_answer, kNever) != kNever) busy_.push_back(index);
  }
  delivering_ = workers_.for_each(links_.size(), delivering_, [&](u32 group, u32) {
    for (const u32 index : busy_) {
      std::vector<Response>& answers = shards_[index].answers[group];
      links_[group].take_answers(start, answers);
      answers.clear();
    }
    links_[group].deliver(start + window(), inboxes_);
  });
}

void MemorySystem::send(Cycle start, std::span<const u32> senders, const Beside& beside) {
  sending_ = workers_.for_each(links_.size() + beside.tasks, sending_, [&](u32 group, u32) {
    if (group >= links_.size()) return beside.work(group - links_.size());
    for (auto sm = std::ranges::lower_bound(senders, group_starts_[group]);
         sm != senders.end() && *sm < group_starts_[group + 1]; ++sm) {
      links_[group].take_requests(start, *outboxes_[*sm]);
      outboxes_[*sm]->clear();
    }
    links_[group].send(start + window());
  });
}

void MemorySystem::serve(Cycle start, const Beside& beside) {
  const Cycle end = start + window();
  busy_.clear();
  for (u32 index = 0; index < shards_.size(); ++index) {
    const auto sends = [index](const GroupLink& link) { return !link.to_shards[index].empty(); };
    if (shards_[index].next_event() < end || std::ranges::any_of(links_, sends))
      busy_.push_back(index);
  }
  serving_ = workers_.for_each(beside.tasks + busy_.size(), serving_, [&](u32 task, u32) {
    if (task < beside.tasks) return beside.work(task);
    const u32 index = busy_[task - beside.tasks];
    for (GroupLink& link : links_) {
      shards_[index].take(start, link.to_shards[index]);
      link.to_shards[index].clear();
    }
    shards_[index].advance(end);
  });
}

void MemorySystem::open_account(GridSlot grid) {
  const auto open = [grid](auto& accounts) {
    if (accounts.size() <= grid) accounts.resize(grid + 1);
    accounts[grid] = {};
  };
  for (GroupLink& link : links_) open(link.accounts);
  for (MemoryShard& shard : shards_) open(shard.counts);
}

Cycle MemorySystem::last_answer(GridSlot grid) const {
  Cycle last;
  for (const GroupLink& link : links_) {
    const GroupLink::Account& account = link.accounts[grid];
    last = std::max(last, account.unanswered == 0 ? account.last_answer : kNever);
  }
  return last;
}

Counts MemorySystem::counts(GridSlot grid) const {
  Counts total;
  for (const MemoryShard& shard : shards_) total += shard.counts[grid];
  return total;
}

void MemorySystem::flush() {
  for (MemoryShard& shard : shards_) shard.flush();
}

void MemorySystem::preload(u64 physical, u64 bytes) {
  const u64 end = physical + bytes;
  for (u64 line = divide_up(end - std::min(bytes, capacity_), exec::kLineBytes);
       line < end / exec::kLineBytes; ++line) {
    const auto [shard, own_line] = layout_.shard_of(line);
    shards_[shard].preload(own_line);
  }
}

}  // namespace warpsim::timing
