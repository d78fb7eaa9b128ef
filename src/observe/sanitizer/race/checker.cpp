#include "observe/sanitizer/race/checker.h"

#include "base/host_prefetch.h"
#include "observe/sanitizer/race/runs.h"

namespace warpsim::observe::race {
namespace {

using exec::kOffsetMask;

// A kernel that gathers or scatters would need a record for each word. Once it has made so many in
// crowded lines, its further accesses to such lines go into crowds.
constexpr u64 kMostLoneRecords = 1 << 17;
constexpr std::size_t kCrowded = 2;
constexpr int kScattered = 8;  // lines of one access

// The bytes that the records of two different threads, warps or blocks hold.
class Cover {
 public:
  void add(u64 maker, ByteMask bytes) {
    if (maker != std::exchange(last_, maker)) before_last_ = once;
    twice |= before_last_ & bytes;
    once |= bytes;
  }

  ByteMask once = 0;
  ByteMask twice = 0;

 private:
  ByteMask before_last_ = 0;
  u64 last_ = ~u64{0};
};

u32 tag_of(u32 number, bool is_update) { return 2 * number + (is_update ? 1 : 0); }

// Whether each lane is in the line of the first or of the last.
bool are_in_outer_lines(const Lanes<u64>& addresses) {
  u64 strays = 0;
  for (const u64 address : addresses)
    strays |= std::min(address ^ addresses.front(), address ^ addresses.back());
  return strays < kLineBytes;
}

}  // namespace

Checker::Checker(Records& records, const Context& context, BlockState& state, BlockState* owner,
                 const Maker& maker)
    : records_(records),
      context_(context),
      state_(state),
      owner_(owner),
      party_(*state.party),
      knows_(state.order.of(maker.warp)),
      maker_(maker) {
  // Plain reads and usual atomics come in crowds. What a warp has learnt could make them news.
  const Kind kind = maker.kind;
  const bool is_usual = kind.is_update ? kind.scope == Scope::kGpu : kind == Kind{};
  if (!is_usual || kind.is_asynchronous) return;
  if (owner == &state) tag_ = tag_of(state.order.generation() + 1, kind.is_update);
  if (owner == nullptr && knows_.acquired.is_empty()) tag_ = tag_of(party_.id, kind.is_update);
}

bool Checker::is_settled_read(Records& records, const BlockState& state, u32 warp,
                              const Lanes<u64>& addresses) {
  const Party& party = *state.party;
  const auto is_settled = [&](u64 address) {
    const Line& line = records.global.at(address);
    return line.settled_for == tag_of(party.id, false) && line.settled == ~ByteMask{0};
  };
  return is_settled(addresses.front()) && is_settled(addresses.back()) &&
         exec::run_vectorised<are_in_outer_lines>(party.kernel->simd, addresses) &&
         state.order.of(warp).acquired.is_empty() && records.copies.are_all_before(party);
}

void Checker::add(const MicroOp& op, LaneMask lanes, const Lanes<u64>& addresses, u32 size) {
  op_ = &op;
  addresses_ = &addresses;
  lanes_ = lanes;
  size_ = size;
  may_join_crowd_ = owner_ == nullptr && (tag_ != 0 || maker_.kind.is_plain_write());
  if (owner_ != nullptr ? !owner_->shared.deferred().empty()
                        : !records_.copies.are_all_before(party_)) {
    const auto bounds =
        exec::run_vectorised<exec::Bounds::of>(party_.kernel->simd, addresses, lanes);
    if (owner_ == nullptr) {
      compare_with_copies(bounds.lowest, bounds.highest - bounds.lowest + size, lanes);
    } else {
      add_deferred(bounds.lowest, bounds.highest);
    }
  }
  add_runs(lanes, addresses, size);
}

void Checker::add_runs(LaneMask lanes, const Lanes<u64>& addresses, u32 size) {
  const Runs runs(party_.kernel->simd, addresses, lanes, size);
  if (owner_ == nullptr && std::popcount(runs.starts()) >= kScattered)
    prefetch(runs.starts(), addresses);
  runs.for_each([this](u64 line, Run run, ByteMask bytes) { add_to_line(line, run, bytes); });
}

// Scattered lanes each miss the host's caches twice, and this lets the misses overlap.
void Checker::prefetch(LaneMask lanes, const Lanes<u64>& addresses) {
  std::array<const Line*, exec::kWarpSize> lines;
  for (const u32 lane : SetBits(lanes)) {
    lines[lane] = &records_.global.at(addresses[lane]);
    host_prefetch(lines[lane]);
    host_prefetch(&lines[lane]->touches);
  }
  for (const u32 lane : SetBits(lanes)) {
    host_prefetch(lines[lane]->touches.data());
    host_prefetch(lines[lane]->touches.data() + lines[lane]->touches.size() - 1);
  }
}

void Checker::add_range(u32 lane, u64 address, u32 bytes) {
  if (bytes == 0) return;
  if (owner_ == nullptr) {
    compare_with_copies(address, bytes, exec::kLaneBit[lane]);
  } else {
    add_deferred(address, address + bytes - 1);
  }
  for_each_line(address, bytes, [&](u64 line, ByteMask mask) {
    add_to_line(line, {.first = static_cast<u8>(lane)}, mask);
  });
}

void Checker::look(LaneMask lanes, const Lanes<u64>& addresses, u32 size) {
  Runs(party_.kernel->simd, addresses, lanes, size)
      .for_each([&](u64 line, Run run, ByteMask bytes) {
        Touch touch{maker_, bytes};
        touch.run = run;
        for (const Touch& earlier : owner_->shared.at(line, false).touches) {
          const ByteMask both = earlier.bytes & bytes;
          if (both != 0 && earlier.kind.writes && !precedes(earlier, touch, both))
            meet(earlier, touch, line, both);
        }
      });
}

void Checker::add_deferred(u64 lowest, u64 highest) {
  if (!owner_->shared.meets_deferred(Span::of(lowest, highest), maker_.kind.writes)) return;
  for (const Deferred& access : owner_->shared.deferred()) {
    Lanes<u64> offsets;
    for (u32 lane = 0; lane < exec::kWarpSize; ++lane) offsets[lane] = access.offset_of(lane);
    const Kind kind = access.is_update ? Kind{Scope::kGpu, true, true} : Kind{};
    Checker checker(records_, context_, *owner_, owner_,
                    {.op = access.op,
                     .block = static_cast<u32>(owner_->block->index()),
                     .party = party_.id,
                     .time = access.time,
                     .warp = access.warp,
                     .kind = kind});
    checker.add_runs(access.lanes, offsets, access.size);
  }
  owner_->order.note_news();
  owner_->shared.drop_deferred();
}

inline void Checker::add_to_line(u64 address, Run run, ByteMask bytes) {
  if (owner_ != nullptr) address &= kOffsetMask;
  Line& line = owner_ != nullptr ? owner_->shared.at(address, maker_.kind.writes)
                                 : records_.global.at(address);
  if (tag_ != 0 && line.settled_for == tag_) {
    if ((bytes & ~line.settled) == 0) return;
  } else {
    if (owner_ == nullptr && line.newest_party < records_.parties.first()) line.clear();
    line.newest_party = std::max(line.newest_party, party_.id);
    if (tag_ != 0) line.settled_for = tag_;
    line.settled = tag_ != 0 ? 0 : line.settled & ~bytes;
  }
  Touch touch{maker_, bytes};
  touch.run = run;
  if (run.step == 0 && run.count > 1 && touch.kind.is_plain_write())
    compare_own_lanes(touch, address);
  const bool joins_crowd = line.touches.size() >= kCrowded && may_join_crowd_ &&
                           run.count * size_ <= exec::kSectorBytes &&
                           ++party_.lone_records > kMostLoneRecords;
  const ByteMask rivals = joins_crowd && !touch.kind.writes ? line.written : line.touched;
  if ((rivals & bytes) != 0) compare(line, address, touch);
  if (touch.bytes == 0) return;
  line.touched |= touch.bytes;
  if (touch.kind.writes) line.written |= touch.bytes;
  if (joins_crowd && tag_ != 0) line.settled |= touch.bytes;
  touch.kind.is_crowd = joins_crowd;
  line.record(touch);
}

// An access takes the place of those that it follows and covers. It is left out where two others
// cover it that are as far apart, since any later one that races with it races with one of them,
// unless it follows both.
void Checker::compare(Line& line, u64 address, Touch& touch) {
  Cover lanes;
  Cover warps;
  Cover blocks;
  ByteMask contested = 0;
  bool has_emptied = false;
  for (Touch& earlier : line.touches) {
    const ByteMask both = earlier.bytes & touch.bytes;
    if (both == 0) [[likely]]
      continue;
    const bool is_own_party = earlier.party == touch.party;
    if (earlier.has_in_crowd(touch)) continue;
    // Most are of earlier kernels, or are other blocks' reads in a kernel without fences.
    const bool is_apart = is_own_party && earlier.block != touch.block && !earlier.kind.writes &&
                          tag_ != 0 && !touch.kind.writes && owner_ == nullptr;
    bool replaces =
        earlier.party < party_.follows_all_below || (!is_apart && precedes(earlier, touch, both));
    if (!replaces && (earlier.kind.writes || touch.kind.writes)) {
      const bool is_race = meet(earlier, touch, address, both);
      if (is_race || !is_own_party) contested |= both;
      replaces = is_race && touch.kind.is_plain_write();
    }
    if (replaces && touch.kind.covers(earlier.kind)) {
      has_emptied |= (earlier.bytes &= ~both) == 0;
    } else if (!replaces && is_own_party && earlier.kind == touch.kind) {
      if (earlier.block != touch.block) {
        blocks.add(earlier.block, both);
      } else if (earlier.warp != touch.warp) {
        warps.add(earlier.warp, both);
      } else {
        lanes.add(earlier.run.first, both);
      }
    }
  }
  if (has_emptied) line.drop_empty_touches();
  const ByteMask settled = owner_ != nullptr ? warps.twice : blocks.twice;
  line.settled |= settled & ~contested;
  touch.bytes &= ~(blocks.twice | warps.twice | lanes.twice |
                   (blocks.once & (warps.once | lanes.once)) | (warps.once & lanes.once));
}

void Checker::compare_with_copies(u64 address, u64 bytes, LaneMask lanes) {
  for (const Copies::Overlap& copy :
       records_.copies.rivals(party_, address, bytes, maker_.kind.writes)) {
    for (const u32 lane : SetBits(lanes)) {
      const u64 own = addresses_ != nullptr ? (*addresses_)[lane] : copy.address;
      if (own + std::max(size_, 1U) <= copy.address || own >= copy.address + copy.bytes) continue;
      const Party& other = records_.parties[copy.party];
      if (!may_meet_copy(*party_.kernel, maker_)) {
        const u32 thread = maker_.warp * exec::kWarpSize + lane;
        records_.findings.add({{&party_, maker_.kind, maker_.block, thread, maker_.op},
                               {&other, {.writes = copy.writes}},
                               std::max(own, copy.address)});
      } else if (copy.writes && maker_.kind.observes) {
        party_.observe(other);
      }
      break;
    }
  }
}

inline bool Checker::precedes(const Touch& earlier, const Touch& touch, ByteMask both) const {
  if (earlier.party != touch.party) {
    const Party& other = records_.parties[earlier.party];
    return party_.follows(other) || (touch.kind != Kind{} && party_.observed.knows(other.place));
  }
  // A crowd has no one warp and time, so any news of its block counts.
  if (earlier.kind.is_crowd) return knows_.has_heard_of(earlier.block);
  if (!earlier.kind.is_asynchronous) return precedes_in_grid(earlier, earlier.time, touch, both);
  const Background* const background = background_of(earlier);
  const std::optional<u32> time = background->awaited_at(earlier.time);
  return (time && precedes_in_grid(earlier, *time, touch, both)) || has_phase_passed(earlier);
}

inline bool Checker::precedes_in_grid(const Touch& earlier, u32 time, const Touch& touch,
                                      ByteMask both) const {
  const bool is_own_block = earlier.block == touch.block;
  if (is_own_block ? time < knows_.warps[earlier.warp]
                   : knows_.acquired.knows(earlier.block, earlier.warp, time))
    return true;
  const bool conflicts = earlier.kind.writes || touch.kind.writes;
  // Only a plain read needs the fence after a flag: nothing else is done early or stays in L1.
  if (conflicts && touch.kind != Kind{} && knows_.has_observed(earlier.block, earlier.warp, time))
    return true;
  if (!is_own_block)
    return conflicts && !earlier.kind.writes && owner_ == nullptr &&
           state_.may_have_heard_of(earlier);
  if (earlier.warp != touch.warp) return false;
  if (earlier.run.is_aligned_with(touch.run)) return true;
  if (!conflicts || (earlier.kind.is_strong() && touch.kind.is_strong()))
    return earlier.run == touch.run;
  for (; both != 0; both &= both - 1) {
    const LaneMask others = earlier.run.lanes_at(first_of(both));
    for (const u32 lane : SetBits(touch.run.lanes_at(first_of(both)))) {
      const LaneMask before = others & state_.order.lanes_before(touch.warp, lane, time);
      // Lanes that have written one place together agreed, or have been reported.
      if (earlier.kind.writes ? before == 0 : before != others) return false;
    }
  }
  return true;
}

const Background* Checker::background_of(const Touch& earlier) const {
  return owner_ != nullptr ? owner_->background_if_any().get()
                           : party_.running->backgrounds.at(earlier.block).get();
}

bool Checker::has_phase_passed(const Touch& earlier) const {
  if (owner_ == nullptr) return false;
  const Background& background = *background_of(earlier);
  if (owner_ == &state_) return background.is_phase_known(earlier.time, maker_.warp, knows_.warps);
  const Clock* const known = knows_.acquired.of(owner_->block->index());
  return known != nullptr && background.is_phase_known(earlier.time, std::nullopt, *known);
}

}  // namespace warpsim::observe::race
