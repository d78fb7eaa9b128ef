// The part of the checker that judges two accesses which nothing puts in order.
#include "observe/sanitizer/race/checker.h"

namespace warpsim::observe::race {

bool Checker::meet(const Touch& earlier, const Touch& touch, u64 address, ByteMask both) {
  Party& other = earlier.party == touch.party ? party_ : records_.parties[earlier.party];
  const Scope scope = std::min(earlier.kind.scope, touch.kind.scope);
  if (scope != Scope::kWeak && scope >= scope_between(party_, touch.block, other, earlier.block)) {
    if (&other == &party_) return false;
    if (touch.kind.observes && earlier.kind.writes) party_.observe(other);
    // In timing mode, the earlier atomic may take effect after this write.
    if (context_.log != nullptr && other.running && earlier.kind.observes &&
        earlier.kind.is_update && touch.kind.writes)
      other.observe(party_);
    return false;
  }
  if (owner_ == nullptr && earlier.kind.is_strong() && earlier.kind.writes &&
      !touch.kind.is_strong() && state_.has_read_flag(address + first_of(both)))
    return false;
  const Race race = race_of(earlier, touch, address, first_of(both));
  if (!repeats(earlier, touch, address, both)) {
    records_.findings.add(race);
  } else if (owner_ == nullptr) {
    records_.findings.add_same_value(race);
  }
  return true;
}

void Checker::compare_own_lanes(const Touch& touch, u64 address) {
  const u32 first = first_of(touch.bytes);
  Touch rival = touch;
  bool do_agree = true;
  for (u32 i = 1; do_agree && i < touch.run.count; ++i) {
    rival.run.first = touch.run.first + i;
    for (u32 byte = first; do_agree && byte < first + size_; ++byte) {
      const std::optional<u8> value = stored_byte(touch.run.first, byte);
      do_agree = value && value == stored_byte(rival.run.first, byte);
    }
  }
  Race race = race_of(touch, rival, address, first);
  race.lacks_wait = false;
  if (!do_agree) {
    records_.findings.add(race);
  } else if (owner_ == nullptr) {
    records_.findings.add_same_value(race);
  }
}

Race Checker::race_of(const Touch& earlier, const Touch& touch, u64 address, u32 byte) const {
  const Party& other = records_.parties[earlier.party];
  Race race{Side::of(party_, touch, byte), Side::of(other, earlier, byte), address + byte,
            owner_ != nullptr ? context_.grid : nullptr};
  if (&other != &party_) {
    race.lacks_acquire = party_.observed.knows(other.place);
    return race;
  }
  if (earlier.kind.is_asynchronous) {
    race.lacks_wait = !background_of(earlier)->awaited_at(earlier.time);
  } else {
    race.lacks_acquire = knows_.has_observed(earlier.block, earlier.warp, earlier.time);
  }
  // Where lanes share an address, two different ones are named.
  if (earlier.block == touch.block && race.earlier.thread == race.later.thread) {
    if (touch.run.step == 0 && touch.run.count > 1) {
      ++race.later.thread;
    } else if (earlier.run.step == 0 && earlier.run.count > 1) {
      ++race.earlier.thread;
    }
  }
  return race;
}

// What a lane writes at a byte of its line, if that can be told.
std::optional<u8> Checker::stored_byte(u32 lane, u32 byte) const {
  if (op_ == nullptr || !maker_.kind.writes || maker_.kind.is_update) return std::nullopt;
  const u32 offset = byte % size_;
  if (maker_.kind.is_asynchronous) {
    const u64 length = value_of(context_, op_->source(3), lane);
    const bool is_predicate = op_->source(3).width == exec::Width::kPredicate;
    if (is_predicate ? length != 0 : offset >= length) return 0;
    return static_cast<u8>(exec::host_pointer(value_of(context_, op_->source(1), lane))[offset]);
  }
  if (!moves_elements(context_, *op_)) return std::nullopt;
  const u32 element = size_ / (op_->source_count - 1);
  return value_of(context_, op_->source(1 + offset / element), lane) >> offset % element * 8;
}

// Whether it writes what the earlier access wrote.
bool Checker::repeats(const Touch& earlier, const Touch& touch, u64 address, ByteMask both) const {
  if (!earlier.kind.writes || earlier.kind.is_update ||
      !stored_byte(touch.run.first, first_of(touch.bytes)))
    return false;
  const bool may_be_own = earlier.op == touch.op && earlier.warp == touch.warp &&
                          earlier.block == touch.block && earlier.party == touch.party;
  const Party& other = records_.parties[earlier.party];
  const exec::StoreLog* const log =
      owner_ == nullptr && other.running && earlier.sm < other.running->logs.size()
          ? other.running->logs[earlier.sm]
          : nullptr;
  for (; both != 0; both &= both - 1) {
    const u32 byte = first_of(both);
    const u32 lane = touch.run.lane_at(byte);
    const u32 rival = earlier.run.lane_at(byte);
    std::byte left{};
    if (may_be_own && rival < lane && (lanes_ >> rival) % 2 != 0 &&
        (*addresses_)[rival] == (*addresses_)[lane]) {
      left = std::byte{stored_byte(rival, byte).value_or(0)};
    } else if (owner_ != nullptr) {
      left = context_.block->cluster_shared()[u64{owner_->block->rank()} * context_.shared_bytes +
                                              address + byte];
    } else {
      if (context_.pages->translate(address + byte, 1) == 0) return false;
      left = *exec::host_pointer(address + byte);
      if (log != nullptr) log->overlay(address + byte, &left, 1);
    }
    if (stored_byte(lane, byte) != static_cast<u8>(left)) return false;
  }
  return true;
}

}  // namespace warpsim::observe::race
