#include "observe/sanitizer/race/background.h"

namespace warpsim::observe::race {

u32 Background::ticket_in_group(u32 warp, exec::Queue queue) {
  Groups& groups = groups_of(warp, queue);
  if (groups.unfinished.empty() || groups.unfinished.back().group != groups.committed ||
      has_phase(groups.unfinished.back().ticket)) {
    groups.unfinished.push_back({static_cast<u32>(tickets_.size()), groups.committed});
    tickets_.emplace_back();
  }
  return groups.unfinished.back().ticket;
}

// A bulk store has read its source before it has written its target.
void Background::commit(u32 warp, exec::Queue queue) {
  ++groups_of(warp, queue).committed;
  if (queue == exec::Queue::kBulk) commit(warp, exec::Queue::kBulkReads);
}

void Background::await(u32 warp, exec::Queue queue, u32 groups_left, u32 time) {
  auto& [unfinished, committed] = groups_of(warp, queue);
  for (; !unfinished.empty() && unfinished.front().group + groups_left < committed;
       unfinished.pop_front())
    tickets_[unfinished.front().ticket].awaited_at = time;
  if (queue == exec::Queue::kBulk) await(warp, exec::Queue::kBulkReads, groups_left, time);
}

u32 Background::ticket_in_phase(u32 mbarrier) {
  u32& open = mbarriers_[mbarrier].open;
  if (open == kNone) {
    open = tickets_.size();
    tickets_.push_back({.phase = static_cast<u32>(seen_at_.size())});
    seen_at_.emplace_back().fill(kNone);
  }
  return open;
}

void Background::add_copies_to_phase(u32 warp, u32 mbarrier) {
  const u32 phase = tickets_[ticket_in_phase(mbarrier)].phase;
  const auto& unfinished = groups_of(warp, exec::Queue::kCopies).unfinished;
  for (auto each = unfinished.rbegin(); each != unfinished.rend() && !has_phase(each->ticket);
       ++each)
    tickets_[each->ticket].phase = phase;
}

void Background::end_phase(u32 mbarrier) {
  Phases& phases = mbarriers_[mbarrier];
  if (phases.open != kNone)
    phases.ended.push_back(tickets_[std::exchange(phases.open, kNone)].phase);
}

void Background::see_phase(u32 warp, u32 mbarrier, u32 time) {
  Phases& phases = mbarriers_[mbarrier];
  for (u32& seen = phases.seen[warp]; seen < phases.ended.size(); ++seen)
    seen_at_[phases.ended[seen]][warp] = time;
}

std::optional<u32> Background::awaited_at(u32 ticket) const {
  const u32 time = tickets_[ticket].awaited_at;
  return time == kNone ? std::nullopt : std::optional(time);
}

bool Background::is_phase_known(u32 ticket, std::optional<u32> warp, const Clock& knows) const {
  if (!has_phase(ticket)) return false;
  const Clock& seen_at = seen_at_[tickets_[ticket].phase];
  if (warp && seen_at[*warp] != kNone) return true;
  u32 witnesses = 0;
  for (u32 each = 0; each < seen_at.size(); ++each)
    witnesses += seen_at[each] < knows[each] ? 1 : 0;
  return witnesses != 0;
}

bool Background::is_done(u32 ticket) const {
  return awaited_at(ticket) ||
         (has_phase(ticket) && std::ranges::min(seen_at_[tickets_[ticket].phase]) != kNone);
}

}  // namespace warpsim::observe::race
